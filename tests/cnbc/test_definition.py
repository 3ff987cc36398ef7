"""The estimators against the naive definitions, on small awkward inputs."""

import numpy as np
import pytest
from oracles import nbc as oracle
from oracles.hierarchy import random_sources, same_source
from scipy import sparse
from scipy.spatial.distance import cdist

from cnbc import CNBC, NBC, violations
from cnbc._deferral import bitmaps, bridges

pytestmark = pytest.mark.filterwarnings("ignore:.* distinct rows? .* repeated")

INDEXES = ["packed", "rtree", "brute"]
MODES = ["cluster", "neighborhood"]


@pytest.fixture
def as_if_wide(monkeypatch, seed):
    """In some cases use bitmaps or two passes over the edges, as for wide neighbourhoods."""
    if seed % 3:
        monkeypatch.setattr(bridges, "SIFTED", 0)
    if seed % 4 > 1:
        monkeypatch.setattr(bitmaps, "WIDE", 0)


def awkward_rows(rng, most=70):
    """Blobs, grids, decimals, duplicates or wildly different scales, in one to six dimensions."""
    n, d = rng.integers(2, most), rng.choice([1, 2, 2, 3, 6])
    blobs = rng.normal(size=(n, d)) + 5 * rng.integers(3, size=(n, 1))
    kinds = [
        blobs,
        rng.integers(-3, 4, size=(n, d)) * 1.0,
        blobs.round(1),
        0.1 * rng.integers(12, size=(n, d)) + 100,
        blobs[rng.integers(n // 3 + 1, size=n)],
        blobs * 10.0 ** rng.integers(-30, 30, size=(n, 1)),
    ]
    k = rng.choice([1, 2, 3, 5, 8, n - 2, n - 1], p=[0.15, 0.2, 0.2, 0.2, 0.15, 0.05, 0.05])
    return kinds[rng.integers(len(kinds))], int(np.clip(k, 1, n - 1))


def consistent_constraints(rng, n):
    """Pairs and labels that agree with some hidden classes, which ignore the features."""
    classes = 2 * rng.integers(rng.integers(1, 6), size=n)
    pairs = rng.integers(n, size=(rng.choice([0, 1, 3, 10, n]), 2))
    same = classes[pairs[:, 0]] == classes[pairs[:, 1]]
    return {
        "must_link": pairs[same][: rng.choice([0, n, n])].tolist(),
        "cannot_link": pairs[~same].tolist(),
        "partial_labels": np.where(rng.random(n) < rng.choice([0, 0.05, 0.3]), classes, -1),
    }


def check_cnbc(rng, X, k, density, **options):
    constraints = consistent_constraints(rng, X.shape[0])
    expanded = dict(constraints)
    if rng.random() < 0.4:
        constraints["sources"] = random_sources(rng, X.shape[0], constraints)
        same = np.argwhere(np.triu(same_source(constraints["sources"]))).tolist()
        expanded["cannot_link"] = constraints["cannot_link"] + same
    model = CNBC(k, **options).fit(X)
    assert model.labels_.tolist() == oracle.nbc(density)
    for defer in MODES:
        for assign_noise in False, True:
            model.set_params(defer=defer, assign_noise=assign_noise).recluster(**constraints)
            labels, deferred = oracle.cnbc(density, defer, **expanded, assign_noise=assign_noise)
            assert model.labels_.tolist() == labels
            assert model.deferred_.tolist() == deferred
            assert not any(map(len, violations(model.labels_, **expanded)))


@pytest.mark.parametrize("seed", range(60))
def test_nbc_on_every_index(seed, instruction_set):
    rng = np.random.default_rng(seed)
    X, k = awkward_rows(rng)
    options = {"seed_order": ["density", "input"][seed % 2], "assign_noise": seed % 3 == 0}
    density = oracle.Density.of_features(X, k, options["seed_order"])
    labels = oracle.nbc(density, options["assign_noise"])
    for index in INDEXES:
        model = NBC(k, index=index, **options).fit(X)
        assert model.labels_.tolist() == labels
        assert model.n_clusters_ == max(labels) + 1
        assert model.ndf_.tolist() == [float(density.ndf[s]) for s in density.site_of_row]
        dense = [i for i, s in enumerate(density.site_of_row) if s in density.dense]
        assert model.core_sample_indices_.tolist() == dense


@pytest.mark.parametrize("seed", range(150))
def test_cnbc(seed, as_if_wide):
    rng = np.random.default_rng(seed)
    X, k = awkward_rows(rng)
    seed_order = ["density", "input"][seed % 2]
    density = oracle.Density.of_features(X, k, seed_order)
    check_cnbc(rng, X, k, density, seed_order=seed_order, index=INDEXES[seed % 3])


@pytest.mark.parametrize(("decimals", "k"), [(0, 6), (1, 6), (9, 6), (1, 70), (9, 70), (9, 110)])
def test_cnbc_with_few_constraints_among_many_rows(decimals, k):
    rng = np.random.default_rng(decimals)
    X = (3 * rng.normal(size=(220, 2))).round(decimals)
    density = oracle.Density.of_features(X, k)
    central = np.argsort(abs(X).sum(axis=1))[:40:5].reshape(4, 2).tolist()
    constraints = {"must_link": central[:1], "cannot_link": central[1:]}
    for defer in MODES:
        labels, deferred = oracle.cnbc(density, defer, **constraints)
        assert any(deferred)
        assert CNBC(k, defer=defer).fit_predict(X, **constraints).tolist() == labels


@pytest.mark.parametrize("decimals", [0, 1, 9])
def test_growth_into_many_gaps_at_once(decimals):
    rng = np.random.default_rng(decimals)
    X = (10 * rng.normal(size=(700, 2))).round(decimals)
    X = rng.permutation(np.unique(X, axis=0)) if decimals else X
    density = oracle.Density.of_features(X, 12)
    constraints = {"cannot_link": np.arange(50).reshape(-1, 2).tolist()}
    labels, _ = oracle.cnbc(density, "neighborhood", **constraints)
    assert CNBC(12, defer="neighborhood").fit_predict(X, **constraints).tolist() == labels


@pytest.mark.filterwarnings("ignore:No row of the sparse matrix")
@pytest.mark.parametrize("seed", range(60))
def test_cnbc_on_distances(seed, as_if_wide):
    rng = np.random.default_rng(seed)
    X, k = awkward_rows(rng, most=40)
    matrix = distances = cdist(X, X, "cityblock")
    if seed % 2:
        stored = rng.random(distances.shape) < rng.choice([0.05, 0.3, 0.9])
        matrix = sparse.coo_array((distances[stored], np.nonzero(stored)), shape=stored.shape)
        distances = np.where(stored | np.eye(len(X), dtype=bool), distances, np.inf)
    density = oracle.Density(distances**2, range(len(X)), k)
    check_cnbc(rng, matrix, k, density, metric="precomputed")


@pytest.mark.parametrize("seed", range(30))
def test_predict(seed):
    rng = np.random.default_rng(seed)
    X, k = awkward_rows(rng)
    new = np.vstack([X, (X + X[::-1]) / 2, X + rng.normal(size=X.shape), X + 1000])
    density = oracle.Density.of_features(X, k)
    model = CNBC(k).fit(X, **consistent_constraints(rng, len(X)))
    expected = []
    for lengths in oracle.squared_distances(new, X):
        length, site, row = min(zip(lengths, density.site_of_row, range(len(X)), strict=True))
        expected.append(model.labels_[row] if length <= density.radius[site] * (1 + 1e-9) else -1)
    assert model.predict(new).tolist() == expected


@pytest.mark.parametrize("defer", MODES)
@pytest.mark.parametrize(
    ("rows", "constraints", "labels"),
    [
        ([0, 1, 10, 11], {"must_link": [(0, 2)]}, [0, 0, 0, 0]),
        ([0, 1, 10], {"must_link": [(1, 2)]}, [0, 0, 0]),
        ([0, 1, 10, 11, 50], {"must_link": [(1, 4), (4, 3)]}, [0, 0, 0, 0, 0]),
        ([0, 1, 10, 11], {"cannot_link": [(0, 2)]}, [0, 0, 1, 1]),
    ],
)
def test_cases_that_the_published_pseudocode_gets_wrong(rows, constraints, labels, defer):
    assert CNBC(1, defer=defer).fit_predict(np.c_[rows], **constraints).tolist() == labels
