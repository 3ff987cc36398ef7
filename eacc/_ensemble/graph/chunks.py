"""Rows that stay where they are, in a Dask array or a memory map."""

import numpy as np
from scipy import sparse

from eacc._core.inputs.chunks import open_chunks
from eacc._core.inputs.features import read_features
from eacc._core.inputs.labels import first_rows
from eacc._core.inputs.scaling import unit_exponent
from eacc._core.structures.union_find import components
from eacc._core.types import Array, DataLike, Features, Indices
from eacc._neighbors import NearestRows, Neighbors, chunked_graph, embed

_CHUNK_VALUES = 2**24


def link_chunks(
    X: DataLike, k: int, metric: str, n_jobs: int | None, verbose: bool
) -> tuple[Neighbors, Indices]:
    """The neighbour graph of the distinct rows, and which of them each row is."""

    def link(rows: DataLike) -> Neighbors:
        count = min(k, len(rows) - 1)
        return chunked_graph(
            open_chunks(rows, n_jobs, verbose), count, metric=metric, n_jobs=n_jobs
        )

    indices, lengths = link(X)
    rows, columns = np.nonzero(lengths == 0)
    points = components(len(X), np.column_stack([rows, indices[rows, columns]]))
    first = first_rows(points)
    if 1 < len(first) <= len(X) // 2:  # copies have crowded the other neighbours out
        return link(X[first]), points
    return Neighbors(points.astype(np.int32)[indices[first]], lengths[first]), points


def read_rows(X: DataLike, rows: Indices, metric: str) -> Array:
    """The given rows, in memory and as points. They are read in rising order."""
    rising, places = np.unique(rows, return_inverse=True)
    return embed(read_features(np.asarray(X[rising]), "EAC", keep_float32=True), metric)[places]


def nearest_in_chunks(X: np.memmap, metric: str, points: Features, n_jobs: int | None) -> Indices:
    """The position of the nearest row of X to each point."""
    points = points.toarray() if sparse.issparse(points) else points
    nearest, least = np.zeros(len(points), dtype=np.intp), np.full(len(points), np.inf)
    step, scale = 1 + _CHUNK_VALUES // X.shape[1], None
    for start in range(0, len(X), step):
        chunk = read_rows(X, np.arange(start, min(start + step, len(X))), metric)
        scale = scale or np.ldexp(1.0, min(unit_exponent(chunk), 1000))
        found = NearestRows(chunk).find(points, n_jobs)
        lengths = np.square(scale * chunk[found] - scale * points).sum(axis=1)
        nearest[lengths < least] = start + found[lengths < least]
        least = np.minimum(least, lengths)
    return nearest
