"""Running partitions on the workers of a joblib backend."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from typing import Any

from joblib import effective_n_jobs
from joblib.parallel import MultiprocessingBackend, get_active_backend
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import threadpool_limits

from eacc._core.arrays import realigned
from eacc._core.types import Array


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
            for result in _results(calls, n_jobs):
                n_done += 1
                yield realigned(result)
        except CancelledError:
            if not client or n_done == n_before:
                raise


def _results(calls: Iterable[Any], n_jobs: int | None) -> Iterable[Array]:
    backend = get_active_backend()[0]
    if isinstance(backend, MultiprocessingBackend):
        # A forked worker would wait for OpenMP threads that it does not have. It inherits this cap.
        with threadpool_limits(1, user_api="openmp"):
            return Parallel(n_jobs)(calls)
    return_as = "generator" if backend.supports_return_generator else "list"
    return Parallel(n_jobs, return_as=return_as)(calls)
