"""Chunks of a Dask array. Dask schedules the steps, shuffles results and repeats lost ones."""

import sys
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import nullcontext, redirect_stdout
from operator import itemgetter
from typing import Any, TypeVar

import dask
import numpy as np
from dask import bag, delayed
from dask.diagnostics import ProgressBar
from distributed import futures_of, progress
from distributed.client import ClosedClientError

from eacc._core.arrays import realigned
from eacc._core.types import Array
from eacc._neighbors.chunked.steps import Found, Plan, read_chunk
from eacc._neighbors.lists import Lists

T = TypeVar("T")
Keyed = list[tuple[int, Any]]

_LARGEST_CHUNK = 2**27  # bytes
_MERGED_ROWS = 2**16  # whose lists one task merges
_CLOSED = (
    "The Dask client that was computing X is closed, or its work was cancelled. Keep the client "
    "open until fit returns, and persist X again if it was persisted on a closed one."
)


class DaskChunks:
    def __init__(self, X: Any, verbose: bool) -> None:
        if any(future.client.status != "running" for future in futures_of(X)):
            raise RuntimeError(_CLOSED)
        most = max(1, _LARGEST_CHUNK // (X.shape[1] * max(X.itemsize, 4)))
        X = X.rechunk((X.chunks[0] if max(X.chunks[0]) <= most else most // 2 + 1, -1))
        starts = np.cumsum([0, *X.chunks[0]]).tolist()
        chunks = zip(X.to_delayed()[:, 0], starts, X.chunks[0], strict=False)
        self._chunks = [(chunk, start) for chunk, start, size in chunks if size]
        self._verbose = verbose

    def map(self, title: str, step: Callable[..., T], *arguments: Any) -> Sequence[T]:
        """Call ``step(chunk, first_row, *arguments)`` on each chunk."""
        return self._compute(title, self._tasks(step, *arguments))

    def scan(self, plan: Plan) -> list[Found]:
        """Shuffle the rows to the groups that they probe, and then their lists back by row."""
        shared = delayed(plan, traverse=False)
        routed = bag.from_delayed(self._tasks(_route, plan))
        found = routed.groupby(itemgetter(0)).map_partitions(_scan_groups, shared)
        merged = found.groupby(itemgetter(0)).starmap(_merge)
        return [
            part for parts in self._compute("Neighbours", merged.to_delayed()) for part in parts
        ]

    def _tasks(self, step: Callable[..., Any], *arguments: Any) -> list[Any]:
        shared = [delayed(argument, traverse=False) for argument in arguments]
        return [delayed(_run)(step, chunk, start, *shared) for chunk, start in self._chunks]

    def _compute(self, title: str, tasks: Sequence[Any]) -> Sequence[Any]:
        try:
            if self._verbose:
                print(title, file=sys.stderr)
            with ProgressBar(out=sys.stderr) if self._verbose else nullcontext():
                tasks = dask.persist(*tasks)
            if self._verbose and futures_of(tasks):
                with redirect_stdout(sys.stderr):
                    progress(tasks, notebook=False)
            return realigned(dask.compute(*tasks))
        except (CancelledError, ClosedClientError) as error:
            raise RuntimeError(_CLOSED) from error


def _run(step: Callable[..., T], *arguments: Any) -> T:
    return step(*realigned(arguments))


def _route(chunk: Array, first_row: int, plan: Plan) -> Keyed:
    """For each group, its rows of this chunk."""
    embedded = read_chunk(chunk, first_row, plan.reader.metric)
    codes = plan.reader.codes(embedded)
    probes, data = plan.probes(codes), embedded if plan.measured else codes.table
    return [
        (number, (first_row + rows.astype(np.intp), probes[rows], data[rows]))
        for number, rows in enumerate(plan.rows_by_group(probes))
        if len(rows)
    ]


def _scan_groups(groups: Keyed, plan: Plan) -> Keyed:
    """What some groups find, for each range of rows."""
    results: Keyed = []
    for number, keyed in groups:
        pieces = sorted((piece for _, piece in keyed), key=lambda piece: piece[0][0])
        rows, probes, data = map(np.concatenate, zip(*pieces, strict=True))
        found = realigned(plan).scan(number, rows, probes, data)
        ranges = found.rows // _MERGED_ROWS
        for key in np.unique(ranges).tolist():
            results.append((key, Found(*(array[ranges == key] for array in found))))
    return results


def _merge(key: int, keyed: Keyed) -> Found:
    parts = [Found(*realigned(part)) for _, part in keyed]
    start, stop = key * _MERGED_ROWS, max(part.rows[-1] for part in parts) + 1
    lists = Lists(stop - start, parts[0].points.shape[1])
    for part in parts:
        lists.add(part.rows - start, part.points, part.lengths)
    return Found(np.arange(start, stop), lists.points, lists.lengths)
