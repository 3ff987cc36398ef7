"""Sharing partitions out among threads, or among the workers of a joblib backend."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Any

from joblib import effective_n_jobs
from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from eacc._core.types import Array


def progress_bar(n_partitions: int, verbose: bool) -> tqdm:
    return tqdm(total=n_partitions, desc="Partitions", unit="partition", disable=not verbose)


def dask_client() -> Any:
    """The client behind ``joblib.parallel_config(backend="dask")``, or None.

    Also None for a cluster of one core, whose work joblib would keep in this process.
    """
    client = getattr(get_active_backend()[0], "client", None)
    return client if client is not None and effective_n_jobs(-1) > 1 else None


def run_on_workers(
    work: Callable[..., Array], data: object, tasks: Sequence[tuple[Any, ...]], n_jobs: int | None
) -> Iterator[Array]:
    """Yield ``work(data, *task)`` for each task, in order, from the active joblib backend.

    Dask repeats a lost worker's tasks by itself, but cancels them if no copy of the data is left.
    Then the data is sent again, as long as each sending gets some work done.
    """
    n_done = 0
    while n_done < len(tasks):
        client, n_before = dask_client(), n_done
        # Left to itself, joblib would send the data to one worker only.
        shared = client.scatter([data], broadcast=True, hash=False)[0] if client else data
        calls = (delayed(work)(shared, *task) for task in tasks[n_done:])
        try:
            for result in Parallel(n_jobs, return_as="generator")(calls):
                n_done += 1
                yield result
        except CancelledError:
            if not client or n_done == n_before:
                raise


def run_on_threads(work: Callable[[threading.Event], None], n_threads: int) -> None:
    """Run ``work(stop)`` once on each thread. Ctrl-C in this one sets ``stop`` for the rest."""
    stop = threading.Event()
    with ThreadPoolExecutor(n_threads) as pool:
        try:
            others = [pool.submit(work, stop) for _ in range(n_threads - 1)]
            work(stop)
            for other in others:
                other.result()
        finally:
            stop.set()
