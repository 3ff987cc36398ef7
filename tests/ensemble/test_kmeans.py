import gc
import multiprocessing
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from eacc._core import memory
from eacc._ensemble import kmeans_ensemble
from eacc._ensemble.draws import default_k_range
from eacc._ensemble.kmeans.boxes import BoxLloyd
from eacc._ensemble.kmeans.leaves import distinct_rows
from eacc._ensemble.kmeans.partitions import _choose_kernel
from eacc._ensemble.kmeans.slack import SlackLloyd


def gaussian(n, d):
    return np.random.default_rng(0).normal(size=(n, d))


def partition(X, n_partitions=12, k_range=None, n_jobs=None, random_state=0, verbose=False):
    return kmeans_ensemble(
        X, n_partitions, k_range, n_jobs=n_jobs, random_state=random_state, verbose=verbose
    )


@pytest.mark.parametrize(
    ("n", "n_distinct", "expected"),
    [(150, 150, (13, 30)), (1000, 1000, (40, 104)), (10**6, 999, (333, 333)), (2, 2, (2, 2))],
)
def test_default_k_range(n, n_distinct, expected):
    assert default_k_range(n, n_distinct) == expected


def test_k_covers_its_inclusive_range():
    labels = partition(gaussian(300, 2), 60, (3, 6)).labels
    assert {len(set(row)) for row in labels} == {3, 4, 5, 6}


@pytest.mark.parametrize("k_range", [(0, 3), (5, 4), (2, 51), (2.0, 3), (2, 3, 4), 3, range(2, 4)])
def test_bad_k_range(k_range):
    with pytest.raises(ValueError, match="k_range must"):
        partition(gaussian(50, 2), k_range=k_range)


@pytest.mark.parametrize("d", [2, 12])
@pytest.mark.parametrize("n_jobs", [2, 5, -1])
def test_only_the_seed_changes_the_result(d, n_jobs):
    X = gaussian(1500, d).round(1)
    alone, shared = partition(X), partition(X, n_jobs=n_jobs)
    assert np.array_equal(alone.labels, shared.labels)
    assert np.array_equal(alone.order, shared.order)
    assert not np.array_equal(alone.labels, partition(X, random_state=1).labels)


@pytest.mark.parametrize("d", [2, 12])
@pytest.mark.parametrize(("scale", "shift"), [(1, 2.0**30), (2.0**530, 0), (2.0**-570, 0)])
def test_units_do_not_matter(d, scale, shift):
    X = np.round(1024 * gaussian(400, d)) / 1024
    assert np.array_equal(partition(X * scale + shift).labels, partition(X).labels)


def test_constant_columns_do_not_matter():
    X = gaussian(400, 2)
    assert np.array_equal(partition(np.insert(X, [0, 1, 1], 7, axis=1)).labels, partition(X).labels)


@pytest.mark.parametrize("d", [1, 9])
@pytest.mark.parametrize("n_distinct", [1, 2, 40])
def test_identical_rows_share_a_cluster(d, n_distinct):
    copy_of = np.arange(3000) % n_distinct
    labels = partition(gaussian(n_distinct, d)[copy_of]).labels
    assert np.array_equal(labels, labels[:, copy_of])
    assert labels.max() + 1 == min(n_distinct, max(2, n_distinct // 3))


@pytest.mark.parametrize("d", [2, 12])
def test_an_outlier_leaves_the_rest_their_clusters(d):
    X = gaussian(1000, d)
    X[0] = 1e250
    assert all(len(set(row)) >= 48 for row in partition(X, k_range=(50, 50)).labels)


@pytest.mark.parametrize("d", [2, 4])
def test_the_order_keeps_clusters_together(d):
    found = partition(gaussian(4000, d))
    assert np.array_equal(np.sort(found.order), np.arange(4000))
    assert np.mean(np.diff(found.labels[:, found.order]) == 0) > 0.4


def test_the_kernel_follows_the_true_dimension():
    X = gaussian(40_000, 8)
    assert _choose_kernel(*distinct_rows(X), 3000)[0] is SlackLloyd
    X[:, 2:] *= 1e-4
    assert _choose_kernel(*distinct_rows(X), 3000)[0] is BoxLloyd


def test_progress_bar_only_when_verbose(capsys):
    partition(gaussian(100, 2))
    assert capsys.readouterr().err == ""
    partition(gaussian(100, 2), n_jobs=2, verbose=True)
    assert "12/12" in capsys.readouterr().err


def test_too_many_labels_for_memory():
    with pytest.raises(MemoryError, match="fewer partitions"):
        partition(gaussian(1000, 2), 10**10)


def test_too_many_bounds_for_memory(monkeypatch):
    monkeypatch.setattr(memory, "available_memory", lambda: 60e6)
    with pytest.raises(MemoryError, match="30,000 centres on 2 thread"):
        partition(gaussian(40_000, 8), 2, (30_000, 30_000), n_jobs=2)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("d", [2, 30])
def test_ctrl_c_ends_all_threads(request, d, n_jobs):
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, handler))
    X, before = gaussian(10_000, d), threading.active_count()
    gc.collect()  # now, for Python drops a signal that comes during a collection's callbacks
    ctrl_c = threading.Timer(0.1, signal.pthread_kill, (threading.get_ident(), signal.SIGINT))
    ctrl_c.start()
    with pytest.raises(KeyboardInterrupt):
        partition(X, 4000 // d, n_jobs=n_jobs)
    ctrl_c.join()
    assert threading.active_count() == before


def threaded_labels(X):
    return partition(X, n_jobs=2).labels


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_in_a_forked_child_and_in_two_threads():
    X = gaussian(500, 6)
    expected = threaded_labels(X)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(threaded_labels, (X,)).get(60), expected)
    with ThreadPoolExecutor(2) as threads:
        assert all(
            np.array_equal(found, expected) for found in threads.map(threaded_labels, [X, X])
        )
