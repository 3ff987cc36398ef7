"""The indexes against the definition of a ball, at sizes that need blocks, tiles and deep trees."""

import numpy as np
import pytest
from oracles.nbc import squared_distances

from cnbc import CNBC, NBC
from eacc._core import memory
from eacc._core.structures.sort import stable_order
from eacc._neighbors.points import as_points
from eacc._neighbors.search import choose_index, find_balls
from eacc._neighbors.tree import Tree

INDEXES = ["auto", "packed", "rtree", "brute"]


def points(kind):
    rng = np.random.default_rng(0)
    normal = rng.normal(size=(700, 24))
    return {
        "plane": normal[:, :2],
        "line": 0.1 * np.arange(700.0)[:, None],
        "grid": 0.1 * np.indices((9, 9, 9)).reshape(3, -1).T,
        "Gaussian": normal,
        "binary": np.unique(normal[:, :11] > 0, axis=0),
        "far apart": normal + 1e7 * (np.arange(700)[:, None] % 2),
        "one wild value": np.vstack([1e-100 * normal[:, :3], [[1e100, 0, 0]]]),
        "equidistant": np.eye(150),
    }[kind].astype(float, order="C")


@pytest.mark.parametrize("k", [1, 15, 140])
@pytest.mark.parametrize(
    "kind",
    ["plane", "line", "grid", "Gaussian", "binary", "far apart", "one wild value", "equidistant"],
)
def test_every_index_finds_the_defined_balls(kind, k, instruction_set):
    tree = Tree(as_points(points(kind)))
    n = len(tree)
    weights = np.random.default_rng(k).choice([1, 2, 30], size=n, p=[0.9, 0.09, 0.01]).astype("i4")
    lengths = squared_distances(tree.values, tree.values)
    radii = np.sort(np.repeat(lengths, weights, axis=1))[:, k]
    expected = lengths <= radii[:, None] * (1 + 1e-9)
    for index in INDEXES if instruction_set == "baseline" else ["packed", "brute"]:
        offsets, members = find_balls(choose_index(tree, weights, k, index), weights, tree, k, 2)
        found = np.zeros((n, n), dtype=int)
        np.add.at(found, (np.repeat(np.arange(n), np.diff(offsets)), members), 1)
        assert np.array_equal(found, expected), index


def test_indexes_and_threads_agree_on_many_blocks():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6_000, 3)).round(1)
    known = np.where(rng.random(len(X)) < 0.02, X[:, 0] > 0, -1)
    expected = CNBC().fit(X, partial_labels=known)
    for index in INDEXES:
        model = CNBC(index=index, n_jobs=3).fit(X, partial_labels=known)
        assert np.array_equal(model.ndf_, expected.ndf_)
        assert np.array_equal(model.labels_, expected.labels_)


@pytest.mark.parametrize(("n_axes", "expected"), [(2, "PackedIndex"), (64, "BruteIndex")])
def test_auto_goes_by_pruning_and_not_by_width(n_axes, expected):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3_000, n_axes)) @ np.linalg.qr(rng.normal(size=(64, 64)))[0][:n_axes]
    chosen = choose_index(Tree(as_points(X)), np.ones(len(X), dtype=np.int32), 15)
    assert type(chosen).__name__ == expected


@pytest.mark.parametrize("index", INDEXES)
def test_a_graph_that_cannot_fit_is_refused(index, monkeypatch):
    monkeypatch.setattr(memory, "available_memory", lambda: 1e9)
    X = np.random.default_rng(0).random((50_000, 2))
    with pytest.raises(MemoryError, match=r"neighbour graph needs 16\.0\d GB.*n_neighbors"):
        NBC(40_000, index=index).fit(X)


def test_ties_that_cannot_fit_are_refused(monkeypatch):
    monkeypatch.setattr(memory, "available_memory", lambda: 1e9)
    X = np.r_[1e-300 * np.arange(40_000), 1e300][:, None]  # at this scale the rest all tie
    with pytest.raises(MemoryError, match="equal distances"):
        NBC().fit(X)


@pytest.mark.parametrize("seed", range(10))
def test_sorting(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(-3, 4, size=(3_000, 3)) * 10.0 ** rng.integers(-30 * seed, 1, size=(3_000, 3))
    X[rng.random(X.shape) < 0.05] = -0.0
    assert np.array_equal(stable_order(X[:, 0].copy()), np.argsort(X[:, 0], kind="stable"))
    _, firsts, numbers = np.unique(X + 0.0, axis=0, return_index=True, return_inverse=True)
    assert [a.tolist() for a in as_points(X).ranks()] == [numbers.ravel().tolist(), firsts.tolist()]
