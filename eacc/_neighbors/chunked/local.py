"""Chunks of an array on this machine, such as a memory map."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np

from eacc._core.parallel import map_blocks, progress_bar
from eacc._core.types import Array
from eacc._neighbors.chunked.steps import Found, Plan, read_chunk

T = TypeVar("T")

_CHUNK_VALUES = 2**21


class LocalChunks:
    def __init__(self, X: Array, n_jobs: int | None, verbose: bool) -> None:
        self._X, self._n_jobs, self._verbose = X, n_jobs, verbose
        self._size = max(1, min(_CHUNK_VALUES // X.shape[1], max(len(X) // 16, 256)))

    def map(self, title: str, step: Callable[..., T], *arguments: Any) -> list[T]:
        """Call ``step(chunk, first_row, *arguments)`` on each chunk."""

        def run(start: int, stop: int) -> T:
            return step(self._X[start:stop], start, *arguments)

        with progress_bar(title, len(self._X), self._verbose) as bar:
            return map_blocks(run, len(self._X), self._size, self._n_jobs, bar=bar)

    def scan(self, plan: Plan) -> Iterator[Found]:
        """Scan one group after another. Each reads its own rows again, so nothing is shuffled."""
        reader = plan.reader

        def probe(chunk: Array, first_row: int) -> Array:
            return plan.probes(reader.codes(read_chunk(chunk, first_row, reader.metric)))

        def load(start: int, stop: int) -> Array:
            embedded = read_chunk(self._X[rows[start:stop]], 0, reader.metric)
            return embedded if plan.measured else reader.codes(embedded).table

        probes = np.concatenate(self.map("Cells", probe))
        groups = plan.rows_by_group(probes)
        with progress_bar("Neighbours", len(groups), self._verbose) as bar:
            for number, rows in enumerate(groups):
                if len(rows):
                    data = np.concatenate(map_blocks(load, len(rows), self._size, self._n_jobs))
                    yield plan.scan(number, rows.astype(np.intp), probes[rows], data, self._n_jobs)
                bar.update()
