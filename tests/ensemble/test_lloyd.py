"""Both kernels replay Lloyd's algorithm, pass by pass."""

import threading
from concurrent.futures import CancelledError

import numpy as np
import pytest
from oracles.kmeans import lloyd, means, random_rows, squared_distances

from eacc._ensemble.kmeans.boxes import BoxLloyd
from eacc._ensemble.kmeans.leaves import distinct_rows, make_leaves
from eacc._ensemble.kmeans.slack import SlackLloyd
from eacc._ensemble.kmeans.splitting import tree_order

both_kernels = pytest.mark.parametrize("kernel", [BoxLloyd, SlackLloyd])


def far_groups(rng, n, d, spread):
    return rng.normal(size=(n, d)) + spread * rng.normal(size=(4, d))[rng.integers(4, size=n)]


SHAPES = {
    "gaussian": lambda rng, n, d: rng.normal(size=(n, d)),
    "grid": lambda rng, n, d: rng.integers(2 + 30 // d, size=(n, d)).astype(float),
    "duplicates": lambda rng, n, d: rng.normal(size=(n // 3, d))[rng.integers(n // 3, size=n)],
    "outlier": lambda rng, n, d: np.vstack([rng.normal(size=(n - 1, d)), np.full(d, 1e40)]),
    "heavy tails": lambda rng, n, d: rng.standard_cauchy(size=(n, d)),
    "groups 1e3 apart": lambda rng, n, d: far_groups(rng, n, d, 1e3),
    "groups 1e9 apart": lambda rng, n, d: far_groups(rng, n, d, 1e9),
}


def workspace(kernel, X, max_k, stop=None):
    leaves = make_leaves(*distinct_rows(X), max_k, oblique=kernel is SlackLloyd)
    return kernel(leaves, max_k, stop or threading.Event())


def labels_after(kmeans, seed, k, n_passes):
    return kmeans.run(seed, k, n_passes)[kmeans.leaves.places]


def first_centres(kmeans, X, seed, k):
    """The rows that a run starts from, in the order of their centres."""
    places = kmeans.leaves.places
    drawn = {}
    for row in random_rows(seed, len(X)):
        drawn[places[row]] = row
        if len(drawn) == k:
            return X[[drawn[place] for place in sorted(drawn)]]


@both_kernels
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("n", "d", "k"), [(70, 1, 5), (900, 2, 150), (500, 3, 40), (330, 19, 70)])
def test_each_pass_gives_each_row_a_nearest_centre(instruction_set, kernel, shape, n, d, k):
    X = SHAPES[shape](np.random.default_rng(n), n, d)
    kmeans = workspace(kernel, X, k)
    centres = first_centres(kmeans, X, 7, k)
    assert len(np.unique(centres, axis=0)) == k
    for n_passes in range(1, 9):
        labels = labels_after(kmeans, 7, k, n_passes)
        distances = np.sqrt(squared_distances(X, centres))
        nearest = distances.min(axis=1)
        excess = distances[np.arange(n), labels] - nearest
        assert (excess <= 3e-3 * (nearest + nearest[nearest < 1e3].mean())).all()
        centres = means(X, labels, centres)


@both_kernels
@pytest.mark.parametrize(("n", "d", "k"), [(3, 2, 3), (64, 4, 1), (2500, 2, 200), (700, 70, 30)])
def test_a_whole_run_is_lloyds(instruction_set, kernel, n, d, k):
    X = np.random.default_rng(d).normal(size=(n, d))
    kmeans = workspace(kernel, X, k)
    assert np.array_equal(labels_after(kmeans, 1, k, 30), lloyd(X, first_centres(kmeans, X, 1, k)))


@both_kernels
@pytest.mark.parametrize("shape", SHAPES)
def test_earlier_runs_leave_no_trace(kernel, shape):
    X = SHAPES[shape](np.random.default_rng(0), 600, 5)
    used = workspace(kernel, X, 90)
    for seed, k in enumerate([90, 3, 65, 64]):
        assert np.array_equal(used.run(seed, k), workspace(kernel, X, 90).run(seed, k))


@both_kernels
def test_a_run_stops_when_asked(kernel):
    stop = threading.Event()
    stop.set()
    X = np.random.default_rng(0).normal(size=(5000, 30))
    with pytest.raises(CancelledError):
        workspace(kernel, X, 1000, stop).run(0, 1000)


@pytest.mark.parametrize("oblique", [False, True])
def test_tree_order_sorts_a_line_into_cells(oblique):
    position = np.random.default_rng(0).permutation(1024)
    cells = position[tree_order(np.outer(position, [1.0, 2.0]), oblique)].reshape(-1, 16)
    assert np.array_equal(np.sort(cells, axis=None), np.arange(1024))
    assert (np.ptp(cells, axis=1) == 15).all()
