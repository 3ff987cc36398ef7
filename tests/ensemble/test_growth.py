"""Partitions on a graph, against SciPy's shortest paths."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist

from eacc._ensemble.graph import partitions
from eacc._ensemble.graph.edges import local_lengths
from eacc._ensemble.graph.ensemble import count_edge_votes
from eacc._ensemble.graph.partitions import GraphPartitioner, across_gaps
from eacc._ensemble.starts import draw_starts
from eacc._neighbors import Neighbors

SHAPES = {
    "gaussian": lambda rng, n: rng.normal(size=(n, 20)),
    "line": lambda rng, n: rng.random((n, 1)),
    "grid with repeats": lambda rng, n: rng.integers(12, size=(n, 2)),
    "many scales": lambda rng, n: rng.normal(size=(n, 2)) * 10 ** rng.uniform(-6, 6, (n, 1)),
    "islands": lambda rng, n: rng.normal(size=(n, 2)) + 1000 * (np.arange(n) // 8)[:, None],
}


def neighbors(X, k):
    squares = cdist(X, X, "sqeuclidean")
    np.fill_diagonal(squares, np.inf)
    indices = np.argsort(squares, axis=1, kind="stable")[:, :k]
    lengths = np.take_along_axis(squares, indices, axis=1)
    return np.ascontiguousarray(indices, np.int32), np.ascontiguousarray(lengths, np.float32)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("n", "n_neighbors", "k"), [(2, 1, 1), (60, 1, 9), (300, 6, 2), (300, 6, 30)]
)
def test_each_point_has_a_nearest_start(shape, n, n_neighbors, k):
    rng = np.random.default_rng(n + k)
    indices, lengths = neighbors(SHAPES[shape](rng, n), n_neighbors)
    rank = rng.permutation(n)
    labels, starts = GraphPartitioner((indices, lengths), rank=rank).grow(0, k)

    ends = rank.repeat(n_neighbors).astype(np.int32), rank[indices].ravel().astype(np.int32)
    lengths = np.where(across_gaps(lengths), np.inf, lengths)
    graph = sparse.csr_array((lengths.ravel().astype(float), ends), shape=(n, n))
    paths = dijkstra(graph, directed=False, indices=starts)
    assert np.array_equal(labels[starts], np.arange(len(starts)))
    assert np.isfinite(paths.min(axis=0)).all()
    np.testing.assert_allclose(paths[labels, np.arange(n)], paths.min(axis=0), rtol=1e-4)
    for extra in range(k, len(starts)):  # only for a component that has no other
        assert np.isfinite(paths[:, starts[extra]]).sum() == 1


def batches(partitioner, ks, n_jobs=1):
    return np.hstack(partitioner.map(lambda _, labels: labels, np.arange(len(ks)), ks, n_jobs))


@pytest.mark.parametrize("shape", ["gaussian", "line", "islands", "hub"])
@pytest.mark.parametrize("most_sweeps", [3, 100])
def test_sweeps_give_the_partitions_of_the_queue(shape, most_sweeps, monkeypatch):
    monkeypatch.setattr(partitions, "_MOST_SWEEPS", most_sweeps)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(900, 200)) if shape == "hub" else SHAPES[shape](rng, 300)
    X[0] *= shape != "hub"
    partitioner, ks = GraphPartitioner(neighbors(X, 4)), rng.integers(20, 120, size=19)
    expected = [partitioner.grow(seed, k)[0] for seed, k in enumerate(ks)]
    np.testing.assert_array_equal(batches(partitioner, ks, n_jobs=2).T, expected)


@pytest.mark.parametrize("n", [2, 200])
def test_votes_on_edges_count_the_partitions_that_keep_them(n, monkeypatch):
    grown, sweep = [], GraphPartitioner._sweep

    def record(self, seeds, ks):
        labels = sweep(self, seeds, ks)
        grown.append(labels[self.places[:: len(self.places) // n]])
        return labels

    graph = Neighbors(*neighbors(np.random.default_rng(0).normal(size=(n, 5)), min(n - 1, 30)))
    arguments = graph, np.ones(n), 50, 3
    threaded = count_edge_votes(*arguments, random_state=0, n_jobs=2)
    monkeypatch.setattr(GraphPartitioner, "_sweep", record)
    found = count_edge_votes(*arguments, random_state=0, n_jobs=1)
    np.testing.assert_equal(threaded, found)
    labels = np.split(np.hstack(grown)[:, -50:], [16, 33], axis=1)
    for (votes, size), batch in zip(found, labels, strict=True):
        assert size == batch.shape[1]
        np.testing.assert_array_equal(votes, (batch[:, None] == batch[graph.indices]).sum(axis=2))


def test_a_hub_does_not_gather_most_points():
    X = np.random.default_rng(0).normal(size=(1500, 200))
    X[0] = 0
    labels, _ = GraphPartitioner(neighbors(X, 3)).grow(0, 150)
    assert labels.min() == 0
    assert np.bincount(labels).max() <= 320


@pytest.mark.parametrize("by_rows", [True, False])
def test_starts_are_drawn_in_proportion(by_rows):
    counts = np.array([1, 3, 6])
    point_of_row = np.arange(3, dtype=np.int32).repeat(counts if by_rows else 1)
    weights = None if by_rows else counts / 7
    drawn = [draw_starts(seed, 1, point_of_row, 3, weights)[0] for seed in range(500)]
    np.testing.assert_allclose(np.bincount(drawn) / 500, counts / 10, atol=0.06)
    assert draw_starts(0, 3, point_of_row, 3, weights).tolist() == [0, 1, 2]


def test_only_a_far_group_of_several_points_is_cut_off():
    line = np.arange(100.0)
    X = np.r_[line, 1000 + line[:4], 5000 + line[:3], 9000][:, None]
    crosses = across_gaps(neighbors(X, 8)[1])
    np.testing.assert_array_equal(np.flatnonzero(crosses.any(axis=1)), range(100, 104))
    assert crosses[100].tolist() == [False] * 3 + [True] * 5


@pytest.mark.parametrize("shape", ["gaussian", "line", "many scales"])
def test_local_lengths_follow_their_definition(shape):
    indices, lengths = neighbors(SHAPES[shape](np.random.default_rng(0), 80), 6)
    around, radii = [{i, *near} for i, near in enumerate(indices)], lengths[:, -1].astype(float)
    shared = [[len(around[i] & around[j]) / 7 for j in near] for i, near in enumerate(indices)]
    expected = lengths / np.sqrt(radii[:, None] * radii[indices] * shared)
    np.testing.assert_allclose(local_lengths(indices, lengths), expected, rtol=1e-5)
