"""Threads for ``nogil`` kernels.

The pool lives for one call: a global pool, like OpenMP, hangs in a child forked after its use.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from joblib.parallel import ThreadingBackend, get_active_backend

T = TypeVar("T")


def count_threads(n_jobs: int | None) -> int:
    """Read ``n_jobs`` as joblib's threads do. Its processes refuse to run in a pool's worker."""
    return ThreadingBackend().effective_n_jobs(
        get_active_backend()[1] if n_jobs is None else n_jobs
    )


def map_blocks(
    work: Callable[[int, int], T], n_items: int, block_size: int, n_jobs: int | None
) -> list[T]:
    """Call ``work(start, stop)`` on consecutive blocks of ``range(n_items)``; return the results.

    The blocks do not depend on ``n_jobs``. Ctrl-C waits for the running ones, so keep them short.
    """
    starts = range(0, n_items, block_size)
    stops = [min(start + block_size, n_items) for start in starts]
    n_threads = min(count_threads(n_jobs), len(starts))
    if n_threads <= 1:
        return list(map(work, starts, stops))
    pool = ThreadPoolExecutor(n_threads)
    try:
        return list(pool.map(work, starts, stops))
    finally:
        pool.shutdown(cancel_futures=True)
