"""Sites from precomputed distances, dense or sparse. Each row is a site of its own."""

from typing import TypeAlias

import numpy as np
from scipy import sparse

from cnbc._graph import Graph
from cnbc._sites import Sites
from eacc._core.inputs.scaling import rescale
from eacc._core.memory import require_memory
from eacc._core.notices import warn
from eacc._core.parallel import map_blocks
from eacc._core.types import Array, Floats
from eacc._neighbors.balls import Balls, require_room
from eacc._neighbors.search import join_blocks

# The scaled d², offsets and columns of a CSR matrix. A dense matrix has no columns.
Distances: TypeAlias = tuple[Floats, Array, Array]

_BLOCK = 2**21  # entries handled between two chances for Ctrl-C
_ROUNDING = 1e-6  # of the largest distance: float32 and dot-product formulas err this much


def read_distances(matrix: Array | sparse.csr_array) -> Distances:
    """Check and copy a matrix of finite numbers. Each row gets a 0 on the diagonal."""
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f'metric="precomputed" needs a square matrix; got shape {matrix.shape}.')
    if sparse.issparse(matrix):
        matrix = matrix.copy()  # SciPy's reductions sort the entries in place
    if (least := matrix.min()) < 0:
        raise ValueError(f"Negative values in data: a precomputed distance is {least}.")
    largest, diagonal = float(matrix.max()), matrix.diagonal()
    if diagonal.max() > np.sqrt(_ROUNDING) * largest:
        row = diagonal.argmax()
        raise ValueError(
            f"A precomputed matrix must hold distances, but entry ({row}, {row}) on its diagonal "
            f"is {diagonal[row]}, not 0."
        )
    return (_read_sparse if sparse.issparse(matrix) else _read_dense)(matrix, largest)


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
    graph = Graph(
        offsets, columns[entries] if len(columns) else members, ones, rows, lengths[entries]
    )
    return Sites(graph, rows, rows, rows, distances, seed_order)


def _read_dense(matrix: Array, largest: float) -> Distances:
    n = len(matrix)
    require_memory(
        8 * n * n,
        "A copy of the distances",
        "Pass a sparse graph from sklearn.neighbors.KNeighborsTransformer instead.",
    )
    lengths, side = np.empty((n, n)), 256
    for top in range(0, n, side):
        for left in range(0, n, side):
            rows, columns = slice(top, top + side), slice(left, left + side)
            tile = matrix[rows, columns].astype(np.float64)
            gaps = abs(tile - matrix[columns, rows].T)
            if gaps.max() > _ROUNDING * largest:
                i, j = np.add(np.unravel_index(gaps.argmax(), gaps.shape), (top, left))
                raise ValueError(
                    f"A dense precomputed matrix must be symmetric, but entry ({i}, {j}) is "
                    f"{matrix[i, j]} and entry ({j}, {i}) is {matrix[j, i]}."
                )
            lengths[rows, columns] = np.square(rescale(tile, largest))
    np.fill_diagonal(lengths, 0)
    return lengths.ravel(), n * np.arange(n + 1, dtype=np.int64), np.empty(0, dtype=np.int32)


def _read_sparse(matrix: sparse.csr_array, largest: float) -> Distances:
    n, entries = matrix.shape[0], matrix.tocoo()
    apart, diagonal = entries.row != entries.col, np.arange(n)
    rows, columns = np.append(entries.row[apart], diagonal), np.append(entries.col[apart], diagonal)
    stored = sparse.csr_array((np.append(entries.data[apart], np.zeros(n)), (rows, columns)))
    lengths = np.square(rescale(stored.data, largest))
    return lengths, stored.indptr.astype(np.int64), stored.indices.astype(np.int32)
