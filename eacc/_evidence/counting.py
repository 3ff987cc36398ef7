"""Counting the votes between nodes, as a sparse or a dense matrix, in bounded memory."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from eacc._core.memory import require_memory
from eacc._core.parallel import map_blocks, progress_bar
from eacc._core.types import Array, Indices
from eacc._ensemble.ensemble import Ensemble
from eacc._evidence.graph import Graph
from eacc._evidence.votes import BLOCK, PieceIndex, count_dense, count_sparse, split_into_pieces

T = TypeVar("T")

ADVICE = (
    "Its size is the number of rows times the size of their clusters, so use partitions with "
    "more, smaller clusters (a higher k_range), or fewer rows."
)
_ENTRIES_PER_TASK = 500_000
_TASKS_PER_BATCH = 16

# The index of all the rows is larger than their co-association. Beyond this size, it is made for
# one wave of blocks at a time, at the cost of a pass over the labels for each.
_SMALL_INDEX = 48 * 2**20
_N_WAVES = 4


def count_votes(ensemble: Ensemble, places: Indices, n_jobs: int | None, verbose: bool) -> Graph:
    """How many partitions put each two of the rows at ``places`` of the order together."""
    counter = _Counter(ensemble, places, n_jobs)
    sparse_bytes = counter.entries_per_block * counter.n_blocks * (4 + counter.dtype.itemsize)
    dense_bytes = len(places) ** 2 * counter.dtype.itemsize
    require_memory(min(sparse_bytes, dense_bytes), counter.what, ADVICE)
    with progress_bar("Co-association", counter.n_blocks, verbose) as bar:
        return counter.dense(bar) if dense_bytes < sparse_bytes else counter.sparse(bar)


class _Counter:
    def __init__(self, ensemble: Ensemble, places: Indices, n_jobs: int | None) -> None:
        self.ensemble, self.places, self.n_jobs = ensemble, places, n_jobs
        self.dtype = np.min_scalar_type(len(ensemble))
        self.n_blocks = -(-len(places) // BLOCK)
        self.what = f"The co-association of {len(places):,} distinct rows"

        every_block = np.arange(self.n_blocks)
        index_bytes = len(ensemble) * self._split(every_block, 0, 1)[0].nbytes
        self.whole = self._index(every_block) if index_bytes <= _SMALL_INDEX else None
        require_memory(
            index_bytes / _N_WAVES,
            f"Indexing {len(ensemble):,} partitions of {len(places):,} distinct rows",
            "Use fewer partitions or rows.",
        )

        n_sampled = min(16, 1 + self.n_blocks // 16)
        sample = (2 * np.arange(n_sampled) + 1) * self.n_blocks // (2 * n_sampled)
        pieces, votes = self.whole or self._index(sample), self._scratch()
        n_entries = sum(len(count_sparse(pieces, b, b + 1, votes)[1]) for b in sample)
        self.entries_per_block = n_entries / n_sampled
        self.blocks_per_task = 1 + min(
            int(_ENTRIES_PER_TASK / max(self.entries_per_block, 1)),
            self.n_blocks // _TASKS_PER_BATCH,
        )

    def dense(self, bar: tqdm) -> Graph:
        matrix = np.zeros((len(self.places), len(self.places)), self.dtype)

        def count(pieces: PieceIndex, offset: int, start: int, stop: int) -> None:
            count_dense(pieces, offset + start, offset + stop, self._scratch(), matrix)

        for _ in self._batches(count, bar):
            pass
        return Graph.of(matrix)

    def sparse(self, bar: tqdm) -> Graph:
        """The result grows in place, batch by batch, so that it is never held twice."""

        def count(pieces: PieceIndex, offset: int, start: int, stop: int) -> tuple[Array, ...]:
            return count_sparse(pieces, offset + start, offset + stop, self._scratch())

        lengths = [np.zeros(1, np.int64)]
        columns, counts = np.empty(0, np.int32), np.empty(0, self.dtype)
        for tasks in self._batches(count, bar):
            new_lengths, new_columns, new_counts = zip(*tasks, strict=True)
            lengths.append(np.concatenate(new_lengths))
            old, added = len(columns), sum(map(len, new_columns))
            n_bytes = 2 * added * (4 + self.dtype.itemsize)
            require_memory(n_bytes, f"{self.what} outgrew its estimate and", ADVICE)
            for array, parts in (columns, new_columns), (counts, new_counts):
                array.resize(old + added, refcheck=False)
                np.concatenate(parts, out=array[old:])
            del tasks, new_columns, new_counts, parts
        return Graph(np.cumsum(np.concatenate(lengths)), columns, counts)

    def _batches(self, count: Callable[..., T], bar: tqdm) -> Iterator[list[T]]:
        """Call ``count`` on all the blocks in order, and yield a few tasks' results at a time."""
        waves = np.array_split(np.arange(self.n_blocks), 1 if self.whole else _N_WAVES)
        size = self.blocks_per_task * _TASKS_PER_BATCH
        for wave in filter(len, waves):
            pieces = self.whole or self._index(wave)
            for offset in range(wave[0], wave[-1] + 1, size):
                n_blocks = min(size, wave[-1] + 1 - offset)
                yield map_blocks(
                    partial(count, pieces, offset),
                    n_blocks,
                    self.blocks_per_task,
                    self.n_jobs,
                    bar=bar,
                )
            del pieces

    def _index(self, blocks: Indices) -> PieceIndex:
        """All that is needed to count the votes of the given blocks."""
        step = 1 + 200_000 // len(self.ensemble.order)
        batches = map_blocks(partial(self._split, blocks), len(self.ensemble), step, self.n_jobs)
        return PieceIndex([pack for batch in batches for pack in batch], len(self.places))

    def _split(self, blocks: Indices, start: int, stop: int) -> list[Array]:
        partitions = map(self.ensemble.partition, range(start, stop))
        return [split_into_pieces(labels, self.places, blocks) for labels in partitions]

    def _scratch(self) -> Array:
        return np.zeros((len(self.places), BLOCK), self.dtype)
