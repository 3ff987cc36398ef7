"""The chunks of a Dask array. Dask schedules the steps, and repeats those of a lost worker.

It checks neither that a chunk has the declared shape nor that it is the same each time. We do.
"""

import sys
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import nullcontext, redirect_stdout
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import dask
import dask.array as da
import numpy as np
from dask import delayed
from dask.diagnostics import ProgressBar
from distributed import futures_of, progress
from distributed.client import ClosedClientError
from numpy.typing import DTypeLike

from eacc._core.arrays import masked_as_nan, realigned
from eacc._core.inputs.chunks import Chunks, checksum, rows_per_block, rows_within
from eacc._core.types import Array, Indices

T = TypeVar("T")

_CLOSED = (
    "The Dask client that was computing X is closed, or its work was cancelled. Keep the client "
    "open until fit returns, and persist X again if it was persisted on a closed one."
)


class _Place(NamedTuple):
    """Where a chunk of whole rows is declared to be, and its checksum once it has been read."""

    number: int
    first_row: int
    shape: tuple[int, int]
    checksum: int | None = None

    def __str__(self) -> str:
        return f"Chunk {self.number} of X, from row {self.first_row},"


class DaskChunks(Chunks):
    def __init__(self, X: Any, verbose: bool) -> None:
        if not isinstance(X, da.Array):
            raise TypeError(
                f"X is a Dask {type(X).__name__}, but only a Dask array is read in chunks. Pass "
                "X.to_dask_array(lengths=True) for numbers, or X.compute() if that fits in memory."
            )
        if np.isnan(X.shape).any():
            raise ValueError("X has chunks of unknown size. Call X.compute_chunk_sizes() first.")
        if any(future.client.status != "running" for future in futures_of(X)):
            raise RuntimeError(_CLOSED)
        super().__init__(X.shape, verbose)
        self._parts = X.to_delayed().tolist()
        self._starts = np.cumsum([0, *X.chunks[0]])
        self._places = [
            _Place(number, int(self._starts[number]), (size, X.shape[1]))
            for number, size in enumerate(X.chunks[0])
        ]

    def map(self, title: str, step: Callable[..., T], *arguments: Any) -> list[T]:
        return self._map(title, self._places, step, arguments)

    def map_rows(
        self, step: Callable[..., Array], *arguments: Any, dtype: DTypeLike, width: int = 0
    ) -> da.Array:
        tasks = self.tasks(step, *arguments)
        shapes = [(place.shape[0], width) if width else place.shape[:1] for place in self._places]
        return da.concatenate(
            [
                da.from_delayed(delayed(_join)(task, shape, dtype), shape, dtype)
                for task, shape in zip(tasks, shapes, strict=True)
            ]
        )

    def take(self, rows: Indices) -> Array:
        """Only the chunks that hold some of the rows are computed."""
        rising, order = np.unique(rows, return_inverse=True)
        holding = np.unique(np.searchsorted(self._starts, rising, side="right") - 1)
        parts = self._map("Rows", [self._places[number] for number in holding], _pick, [rising])
        return np.concatenate(parts or [np.empty((0, self.shape[1]))])[order]

    def tasks(self, step: Callable[..., Any], *arguments: Any) -> list[Any]:
        """For each chunk, the delayed list of its blocks' results."""
        return [task[1] for task in self._tasks(self._places, step, arguments)]

    def compute(self, title: str, tasks: Sequence[Any]) -> Sequence[Any]:
        try:
            if self.verbose:
                print(title, file=sys.stderr)
            with ProgressBar(out=sys.stderr) if self.verbose else nullcontext():
                tasks = dask.persist(*tasks, optimize_graph=False)
            if self.verbose and futures_of(tasks):
                with redirect_stdout(sys.stderr):
                    progress(tasks, notebook=False)
            return realigned(dask.compute(*tasks))
        except (CancelledError, ClosedClientError) as error:
            raise RuntimeError(_CLOSED) from error

    def _map(
        self, title: str, places: list[_Place], step: Callable[..., T], arguments: Sequence[Any]
    ) -> list[T]:
        found = self.compute(title, self._tasks(places, step, arguments))
        for place, (digest, _) in zip(list(places), found, strict=True):
            self._places[place.number] = place._replace(checksum=digest)
        return list(chain.from_iterable(results for _, results in found))

    def _tasks(
        self, places: list[_Place], step: Callable[..., Any], arguments: Sequence[Any]
    ) -> list[Any]:
        shared = delayed((step, *arguments), traverse=False)  # stored once, not in each task
        return [delayed(_run)(self._parts[place.number], place, shared) for place in places]


def _run(parts: list[Any], place: _Place, call: tuple[Any, ...]) -> tuple[int, list[Any]]:
    """Check a chunk, which may come in groups of columns, and run a step on its blocks."""
    step, *arguments = realigned(call)
    chunk = _assemble(parts, place)
    digest = checksum(chunk)
    if place.checksum not in (None, digest):
        raise ValueError(
            f"{place} was not the same when Dask computed it again. A shuffle need not repeat its "
            "order, nor a random step its values. Call X.persist() first, or store X with to_zarr."
        )
    size = rows_per_block(chunk) if len(chunk) else 1
    return digest, [
        step(chunk[start : start + size], place.first_row + start, *arguments)
        for start in range(0, len(chunk), size)
    ]


def _assemble(parts: list[Any], place: _Place) -> Array:
    for part in parts:
        if not isinstance(part, np.ndarray):
            raise TypeError(
                f"{place} is a {type(part).__name__}, not a NumPy array. Pass X.compute() if it "
                "fits in memory, as sparse rows often do, or make each chunk dense in X.map_blocks."
            )
    parts = [np.asarray(masked_as_nan(part)) for part in parts]
    chunk = parts[0] if len(parts) == 1 else np.hstack(parts)
    if chunk.shape != place.shape:
        raise ValueError(
            f"{place} has shape {chunk.shape}, but is declared to have {place.shape}. Call "
            "X.compute_chunk_sizes() first, or correct the shape that was given to Dask."
        )
    return realigned(chunk)


def _pick(block: Array, first_row: int, rows: Indices) -> Array:
    return block[rows_within(rows, first_row, len(block))]


def _join(results: list[Array], shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    return np.concatenate([np.empty((0, *shape[1:]), dtype), *results], dtype=dtype)
