"""Threads for ``nogil`` kernels, and progress bars.

The pool lives for one call: a global pool, like OpenMP, hangs in a child forked after its use.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from threading import Event
from typing import Any, TypeVar

from joblib.parallel import ThreadingBackend, get_active_backend
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

T = TypeVar("T")


def count_threads(n_jobs: int | None) -> int:
    """Read ``n_jobs`` as joblib's threads do. Its processes refuse to run in a pool's worker."""
    n_jobs = get_active_backend()[1] if n_jobs is None else int(n_jobs)
    return ThreadingBackend().effective_n_jobs(n_jobs)


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread. NumPy's and SciPy's pools spin, against ours and against each other.

    Only a caller that found more threads restores them, so calls in several threads may overlap.
    """
    threaded = [(blas, count) for blas in _blas_libraries() if (count := blas.num_threads) != 1]
    try:
        for blas, _ in threaded:
            blas.set_num_threads(1)
        yield
    finally:
        for blas, count in threaded:
            blas.set_num_threads(count)


@cache
def _blas_libraries() -> list[Any]:
    return ThreadpoolController().select(user_api="blas").lib_controllers


def progress_bar(title: str, total: int, verbose: bool) -> tqdm:
    return tqdm(total=total, desc=title, disable=not verbose)


def map_blocks(
    work: Callable[[int, int], T],
    n_items: int,
    block_size: int,
    n_jobs: int | None,
    *,
    bar: tqdm | None = None,
    cancelled: Event | None = None,
) -> list[T]:
    """Call ``work(start, stop)`` on consecutive blocks of ``range(n_items)``; return the results.

    The blocks do not depend on ``n_jobs``, and ``bar`` counts their items. Ctrl-C waits for the
    running ones, so keep them short, or let them watch the event ``cancelled``.
    """

    def run(start: int) -> T:
        stop = min(start + block_size, n_items)
        result = work(start, stop)
        if bar is not None:
            bar.update(stop - start)
        return result

    starts = range(0, n_items, block_size)
    n_threads = min(count_threads(n_jobs), len(starts))
    if n_threads <= 1:
        return list(map(run, starts))
    pool = ThreadPoolExecutor(n_threads)
    try:
        with serial_blas():
            return list(pool.map(run, starts))
    except BaseException:
        if cancelled is not None:
            cancelled.set()
        raise
    finally:
        pool.shutdown(cancel_futures=True)
