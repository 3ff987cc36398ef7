"""The co-association of an ensemble: how many partitions put each two rows together."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from eacc._core.inputs.labels import first_rows, number_by_first_row
from eacc._core.memory import require_memory
from eacc._core.parallel import map_blocks
from eacc._core.structures.equal_rows import number_distinct
from eacc._core.types import Array, Floats, Indices
from eacc._evidence.graph import Graph
from eacc._evidence.margins import margins
from eacc._evidence.votes import BLOCK, PieceIndex, count_dense, count_sparse, split_into_pieces

_ADVICE = (
    "Its size is the number of rows times the size of their clusters, so use partitions with "
    "more, smaller clusters (a higher k_range), or fewer rows."
)
_ENTRIES_PER_TASK = 500_000
_TASKS_PER_WAVE = 16


@dataclass(frozen=True)
class Evidence:
    """The co-association, with one node for all the rows that every partition labels alike."""

    counts: Graph  # between nodes; the diagonal is the count between two rows of one node
    node_of_row: Indices
    n_partitions: int

    def to_csr(self) -> sparse.csr_array:
        """The share of partitions for every pair of rows, with a unit diagonal."""
        rows_per_node = np.bincount(self.node_of_row)
        n_rows = len(self.node_of_row)
        what = f"The co-association of {n_rows:,} rows as a sparse matrix"
        require_memory(30 * int(np.count_nonzero(self.counts.values)), what, _ADVICE)
        counts = self.counts.to_csr()
        require_memory(30 * (rows_per_node @ (counts.astype(bool) @ rows_per_node)), what, _ADVICE)
        shares = counts[self.node_of_row][:, self.node_of_row]
        shares.sort_indices()
        shares = shares + sparse.diags_array(
            self.n_partitions - shares.diagonal(), dtype=shares.dtype
        )
        return sparse.csr_array(
            (shares.data / self.n_partitions, shares.indices, shares.indptr), shape=shares.shape
        )

    def confidence(self, labels: Indices) -> Floats:
        """Equation 4 for each row."""
        return margins(self.counts, self.node_of_row, labels) / self.n_partitions


def accumulate(labels: Array, order: Indices, n_jobs: int | None) -> Evidence:
    """Count the votes of int32 ``labels`` (n_partitions, n_samples), where -1 casts none.

    Any ``order`` of the rows gives the same counts, but one that keeps clusters together gives
    them many times faster. The nodes are numbered along it.
    """
    node_of_row, rows = _collapse(labels, order)
    pieces = _index(labels, rows, n_jobs)
    dtype = np.min_scalar_type(len(labels))

    entries_per_block = _estimate_entries_per_block(pieces, dtype)
    sparse_bytes = entries_per_block * pieces.n_blocks * (4 + dtype.itemsize)
    dense_bytes = len(rows) ** 2 * dtype.itemsize
    what = f"The co-association of {len(rows):,} distinct rows"
    require_memory(min(sparse_bytes, dense_bytes), what, _ADVICE)
    blocks_per_task = 1 + min(
        int(_ENTRIES_PER_TASK / max(entries_per_block, 1)), pieces.n_blocks // _TASKS_PER_WAVE
    )
    count = _count_dense if dense_bytes < sparse_bytes else partial(_count_sparse, what=what)
    return Evidence(count(pieces, dtype, blocks_per_task, n_jobs), node_of_row, len(labels))


def _collapse(labels: Array, order: Indices) -> tuple[Indices, Indices]:
    """The node of each row, and one row of each node."""
    nodes = number_by_first_row(number_distinct(labels.T)[order])
    node_of_row = np.empty_like(nodes)
    node_of_row[order] = nodes
    return node_of_row, order[first_rows(nodes)]


def _index(labels: Array, rows: Indices, n_jobs: int | None) -> PieceIndex:
    def split(start: int, stop: int) -> list[Array]:
        return [split_into_pieces(partition, rows) for partition in labels[start:stop]]

    require_memory(
        split(len(labels) - 1, len(labels))[0].nbytes * len(labels),
        f"Indexing {len(labels):,} partitions of {len(rows):,} distinct rows",
        "Use fewer partitions or rows.",
    )
    batches = map_blocks(split, len(labels), 1 + 200_000 // len(rows), n_jobs)
    return PieceIndex([pack for batch in batches for pack in batch], len(rows))


def _scratch(pieces: PieceIndex, dtype: np.dtype) -> Array:
    return np.zeros((pieces.n_rows, BLOCK), dtype)


def _estimate_entries_per_block(pieces: PieceIndex, dtype: np.dtype) -> float:
    n_sampled = min(16, 1 + pieces.n_blocks // 16)
    blocks = [(2 * i + 1) * pieces.n_blocks // (2 * n_sampled) for i in range(n_sampled)]
    votes = _scratch(pieces, dtype)
    return sum(len(count_sparse(pieces, b, b + 1, votes)[1]) for b in blocks) / n_sampled


def _count_dense(
    pieces: PieceIndex, dtype: np.dtype, blocks_per_task: int, n_jobs: int | None
) -> Graph:
    matrix = np.zeros((pieces.n_rows, pieces.n_rows), dtype)

    def count(start: int, stop: int) -> None:
        count_dense(pieces, start, stop, _scratch(pieces, dtype), matrix)

    map_blocks(count, pieces.n_blocks, blocks_per_task, n_jobs)
    return Graph.of(matrix)


def _count_sparse(
    pieces: PieceIndex, dtype: np.dtype, blocks_per_task: int, n_jobs: int | None, what: str
) -> Graph:
    """Count in waves and grow the result in place, so that it is never held twice."""

    def count(offset: int, start: int, stop: int) -> tuple[Array, Array, Array]:
        return count_sparse(pieces, offset + start, offset + stop, _scratch(pieces, dtype))

    lengths = [np.zeros(1, np.int64)]
    columns, counts = np.empty(0, np.int32), np.empty(0, dtype)
    wave = blocks_per_task * _TASKS_PER_WAVE
    for offset in range(0, pieces.n_blocks, wave):
        n_blocks = min(wave, pieces.n_blocks - offset)
        tasks = map_blocks(partial(count, offset), n_blocks, blocks_per_task, n_jobs)
        new_lengths, new_columns, new_counts = zip(*tasks, strict=True)
        lengths += new_lengths
        old, added = len(columns), sum(map(len, new_columns))
        require_memory(
            2 * added * (4 + dtype.itemsize), f"{what} outgrew its estimate and", _ADVICE
        )
        for array, parts in (columns, new_columns), (counts, new_counts):
            array.resize(old + added, refcheck=False)
            np.concatenate(parts, out=array[old:])
    return Graph(np.cumsum(np.concatenate(lengths)), columns, counts)
