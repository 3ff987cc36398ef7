"""Sharing partitions out among threads, or among the workers of a joblib backend."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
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
    work: Callable[..., Array],
    data: object,
    tasks: Iterable[tuple[Any, ...]],
    n_jobs: int | None,
) -> Iterable[Array]:
    """Yield ``work(data, *task)`` for each task, in order, from the active joblib backend."""
    if client := dask_client():
        # joblib would send the data to one worker only, and the fit would be lost with it.
        [data] = client.scatter([data], broadcast=True, hash=False)
    parallel = Parallel(n_jobs, return_as="generator")
    return parallel(delayed(work)(data, *task) for task in tasks)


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
