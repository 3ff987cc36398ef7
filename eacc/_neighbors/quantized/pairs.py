"""Running the scan over sets of pairs, on threads."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from eacc._core.parallel import map_blocks
from eacc._core.types import Array
from eacc._neighbors.lists import Lists
from eacc._neighbors.quantized.codes import Codes
from eacc._neighbors.quantized.scan import Scan

Pairs = tuple[Array, Array]  # each of these queries with each of these sites, both as int32

_TASK = 2**28  # products. Ctrl-C waits for a task, which is 40 times slower if all is measured.
_WAVE = 128  # tasks that are made at a time
_MOST_SITES = 512  # in one task, so that enough queries share the cost of packing them


def everyone(codes: Codes) -> Array:
    return np.arange(len(codes), dtype=np.int32)


def compare(
    queries: Codes,
    sites: Codes,
    pairs: Iterable[Pairs],
    lists: Lists,
    n_jobs: int | None,
    *,
    mutual: bool = False,
) -> Lists:
    """Offer these pairs to the lists, as `Scan` describes, and return the lists."""
    tasks = _tasks(pairs, _TASK // (sites.table.shape[1] + 64))

    def run(number: int, _: int) -> None:
        scan = Scan(queries, sites, lists, mutual=mutual)
        for part in wave[number]:
            scan.compare(*part)

    while wave := list(islice(tasks, _WAVE)):
        map_blocks(run, len(wave), 1, n_jobs)
    return lists


def measure(codes: Codes, candidates: Array, order: Array, k: int, n_jobs: int | None) -> Lists:
    """Each point's ``k`` truly nearest among its candidates, and those that it is one of."""
    lists = Lists(len(codes), k, own=True, n_jobs=n_jobs)

    def run(start: int, stop: int) -> None:
        scan = Scan(codes, codes, lists, mutual=True)
        scan.measure(order[start:stop], candidates)

    width = candidates.shape[1]
    block_size = _TASK // (40 * width * (codes.table.shape[1] + width)) + 1
    map_blocks(run, len(order), block_size, n_jobs)
    return lists


def _tasks(pairs: Iterable[Pairs], size: int) -> Iterator[list[Pairs]]:
    """Cut and gather the pairs into tasks of about ``size``."""
    task: list[Pairs] = []
    total = 0
    for queries, sites in pairs:
        for first in range(0, len(sites), _MOST_SITES):
            some = sites[first : first + _MOST_SITES]
            step = size // len(some) + 1
            for start in range(0, len(queries), step):
                task.append((queries[start : start + step], some))
                total += len(task[-1][0]) * len(some)
                if total >= size:
                    yield task
                    task, total = [], 0
    yield task
