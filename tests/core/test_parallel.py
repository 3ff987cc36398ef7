"""BLAS has one thread while ours run, and gets its own back."""

import pytest
from sklearn.datasets import load_iris
from threadpoolctl import threadpool_info, threadpool_limits

from eacc import GuidedEAC
from eacc._core.parallel import map_blocks, serial_blas
from eacc._guided.learner import Learner


def blas_threads(*_):
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


@pytest.fixture(autouse=True)
def two_blas_threads():
    with threadpool_limits(2, user_api="blas"):
        if blas_threads() != {2}:
            pytest.skip("This BLAS has no threads to set.")
        yield
        assert blas_threads() == {2}


def test_blocks_on_threads_run_with_serial_blas():
    assert map_blocks(blas_threads, 2, 1, n_jobs=2) == [{1}, {1}]


def test_calls_that_overlap_give_the_threads_back():
    first, second = serial_blas(), serial_blas()
    first.__enter__()
    second.__enter__()
    assert blas_threads() == {1}
    first.__exit__(None, None, None)
    second.__exit__(None, None, None)


def test_guided_learns_with_serial_blas_and_may_fail(monkeypatch):
    def fail(*_):
        raise RuntimeError(blas_threads())

    monkeypatch.setattr(Learner, "learn", fail)
    with pytest.raises(RuntimeError, match=r"^\{1\}$"):
        GuidedEAC(3).fit(load_iris().data)
