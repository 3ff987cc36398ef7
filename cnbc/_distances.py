"""Sites from precomputed distances, dense or sparse. Each row is a site of its own."""

from typing import TypeAlias

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from cnbc._graph import SiteGraph
from cnbc._sites import Sites
from eacc._core.inputs.distances import check_matrix, check_square, read_graph, read_numbers
from eacc._core.inputs.scaling import rescale
from eacc._core.memory import require_memory
from eacc._core.notices import warn
from eacc._core.parallel import map_blocks
from eacc._core.types import Array, DataLike, Floats
from eacc._neighbors.balls import Balls, require_room
from eacc._neighbors.search import join_blocks

# The scaled d², offsets and columns of a CSR matrix. A dense matrix has no columns.
Distances: TypeAlias = tuple[Floats, Array, Array]

_BLOCK = 2**21  # entries handled between two chances for Ctrl-C


def read_distances(X: DataLike) -> Distances:
    """Check and copy a dense or sparse matrix. Each row gets a 0 on the diagonal."""
    return _read_sparse(X) if sparse.issparse(X) else _read_dense(read_numbers(X, "X"))


def distance_sites(distances: Distances, k: int, seed_order: str, n_jobs: int | None) -> Sites:
    """Find the neighbourhoods among the stored entries."""
    lengths, starts, columns = distances
    n, stored = len(starts) - 1, np.diff(starts)
    if stored.max() <= k:
        warn(f"No row of the sparse matrix stores n_neighbors={k} others, so it uses all it has.")
    ones = np.ones(n, dtype=np.int32)

    def search(start: int, stop: int) -> tuple[Array, Array]:
        balls = Balls(ones, k, stop - start)
        balls.add_rows(lengths, starts[start : stop + 1])
        return balls.arrays()

    require_room(32 * np.minimum(stored, k + 1).sum())
    offsets, members = join_blocks(map_blocks(search, n, max(1, _BLOCK // stored.max()), n_jobs))
    require_room(24 * len(members))
    entries = np.repeat(starts[:-1], np.diff(offsets)) + members
    rows = np.arange(n)
    graph = SiteGraph(
        offsets, columns[entries] if len(columns) else members, ones, rows, lengths[entries]
    )
    return Sites(graph, rows, rows, rows, distances, seed_order)


def _read_dense(matrix: Array) -> Distances:
    check_square(matrix.shape)
    n = len(matrix)
    require_memory(
        8 * n * n,
        "A copy of the distances",
        "Pass a sparse graph from sklearn.neighbors.KNeighborsTransformer instead.",
    )
    largest, lengths = check_matrix(matrix), np.empty((n, n))
    for rows in gen_batches(n, 1 + 2**16 // n):
        band = np.maximum(matrix[rows], 0, out=lengths[rows])
        np.square(rescale(band, largest), out=band)
    np.fill_diagonal(lengths, 0)
    return lengths.ravel(), n * np.arange(n + 1, dtype=np.int64), np.empty(0, dtype=np.int32)


def _read_sparse(matrix: sparse.sparray) -> Distances:
    entries, diagonal = read_graph(matrix, directed=True).tocoo(), np.arange(matrix.shape[0])
    ends = np.append(entries.row, diagonal), np.append(entries.col, diagonal)
    stored = sparse.csr_array((np.append(entries.data, np.zeros(len(diagonal))), ends))
    lengths = np.square(rescale(stored.data, stored.data))
    return lengths, stored.indptr.astype(np.int64), stored.indices.astype(np.int32)
