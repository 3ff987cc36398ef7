"""Counting the votes between nodes, as a sparse or a dense matrix, in bounded memory."""

import threading
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

import numpy as np

from eacc._core.memory import require_memory, return_freed_memory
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
_ENTRIES_PER_TASK = 100_000
_TASKS_PER_BATCH = 16

# The index of all the rows is often larger than their co-association. So a large one is made for
# one wave of blocks at a time, at the cost of a pass over the labels for each.
_WAVE_BYTES = 48 * 2**20  # or two bytes for each label, if that is more
_MOST_WAVES = 8


class VoteCounter:
    """Counts the partitions that put each two of the rows at ``places`` of the order together."""

    def __init__(
        self, ensemble: Ensemble, places: Indices, n_jobs: int | None, verbose: bool
    ) -> None:
        self._ensemble, self._places = ensemble, places
        self._n_jobs, self._verbose = n_jobs, verbose
        self._dtype = np.min_scalar_type(len(ensemble))
        self._blocks = np.arange(-(-len(places) // BLOCK))
        self._what = f"The co-association of {len(places):,} distinct rows"

        index_bytes = len(ensemble) * self._split(self._blocks, 0, 1)[0].nbytes
        wave_bytes = max(_WAVE_BYTES, 2 * len(ensemble) * len(places))
        n_waves = min(-(-index_bytes // wave_bytes), _MOST_WAVES, len(self._blocks))
        self._waves = np.array_split(self._blocks, n_waves)
        require_memory(
            index_bytes / n_waves,
            f"Indexing {len(ensemble):,} partitions of {len(places):,} distinct rows",
            "Use fewer partitions or rows.",
        )

        n_sampled = min(16, 1 + len(self._blocks) // 16)
        sample = (2 * np.arange(n_sampled) + 1) * len(self._blocks) // (2 * n_sampled)
        self._pieces, votes = self._index(np.union1d(self._waves[0], sample)), self._scratch()
        tallies = sum(
            np.bincount(
                count_sparse(self._pieces, b, b + 1, votes, 1)[2], minlength=len(ensemble) + 1
            )
            for b in sample.tolist()
        )
        # The estimated number of entries with at least each number of votes.
        self.n_entries = np.cumsum(np.flip(tallies))[::-1] / n_sampled * len(self._blocks)

    def count(self, fewest_votes: int = 1) -> Graph:
        """Call once. It takes the smaller form, and if sparse drops counts below the fewest."""
        sparse_bytes = self.n_entries[fewest_votes] * (4 + self._dtype.itemsize)
        dense_bytes = len(self._places) ** 2 * self._dtype.itemsize
        require_memory(min(sparse_bytes, dense_bytes), self._what, ADVICE)
        return self._dense() if dense_bytes < sparse_bytes else self._sparse(fewest_votes)

    def _dense(self) -> Graph:
        matrix = np.zeros((len(self._places), len(self._places)), self._dtype)
        for _ in self._batches(partial(count_dense, matrix=matrix)):
            pass
        return Graph.of(matrix)

    def _sparse(self, fewest_votes: int) -> Graph:
        """The result is filled in, and if need be grown, in place: it is never held twice."""
        room, size = int(self.n_entries[fewest_votes]), 0
        columns, counts = np.empty(room, np.int32), np.empty(room, self._dtype)
        lengths = [np.zeros(1, np.int64)]
        for tasks in self._batches(partial(count_sparse, fewest_votes=fewest_votes)):
            new_lengths, new_columns, new_counts = zip(*tasks, strict=True)
            lengths.append(np.concatenate(new_lengths))
            start, size = size, size + sum(map(len, new_columns))
            if size > len(columns):
                n_bytes = 8 * (size - start) * (4 + self._dtype.itemsize)
                require_memory(n_bytes, f"{self._what} outgrew its estimate and", ADVICE)
            for array, parts in (columns, new_columns), (counts, new_counts):
                array.resize(max(size, len(array)), refcheck=False)
                np.concatenate(parts, out=array[start:size])
            del tasks, new_columns, new_counts, parts
        for array in columns, counts:
            array.resize(size, refcheck=False)
        return Graph(np.cumsum(np.concatenate(lengths)), columns, counts)

    def _batches(self, kernel: Callable[..., T]) -> Iterator[list[T]]:
        """Run a kernel on all the blocks in order, and yield a few tasks' results at a time."""
        n_blocks = len(self._blocks)
        per_task = _ENTRIES_PER_TASK * n_blocks / max(self.n_entries[1], 1)
        step = 1 + min(int(per_task), n_blocks // _TASKS_PER_BATCH)

        def task(first: int, thread: threading.local, start: int, stop: int) -> T:
            if not hasattr(thread, "votes"):
                thread.votes = self._scratch()
            return kernel(self._pieces, first + start, first + stop, thread.votes)

        with progress_bar("Co-association", n_blocks, self._verbose) as bar:
            for wave in self._waves:
                if wave[0]:
                    self._pieces = self._index(wave)
                for first in wave[:: step * _TASKS_PER_BATCH]:
                    count = min(step * _TASKS_PER_BATCH, wave[-1] + 1 - first)
                    work = partial(task, first, threading.local())
                    yield map_blocks(work, count, step, self._n_jobs, bar=bar)
                del self._pieces, work
                if len(self._waves) > 1:
                    return_freed_memory()

    def _index(self, blocks: Indices) -> PieceIndex:
        """All that is needed to count the votes of the given blocks."""
        split, step = partial(self._split, blocks), 1 + 200_000 // len(self._ensemble.order)
        batches = map_blocks(split, len(self._ensemble), step, self._n_jobs)
        return PieceIndex([pack for batch in batches for pack in batch], len(self._places))

    def _split(self, blocks: Indices, start: int, stop: int) -> list[Array]:
        partitions = map(self._ensemble.partition, range(start, stop))
        return [split_into_pieces(labels, self._places, blocks) for labels in partitions]

    def _scratch(self) -> Array:
        return np.zeros((len(self._places), BLOCK), self._dtype)
