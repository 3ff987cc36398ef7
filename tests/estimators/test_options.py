"""Awkward and bad input, with the options that take another way through an estimator."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from estimator_cases import HARD, KNOWN, X, Y, make
from scipy import sparse

from eacc import ConstraintConflict, consistency_index, violations

N = len(X)
WEIGHTS = np.arange(N) % 4.0
SOURCES = np.where(np.arange(N) < 6, np.arange(N) // 2, -1)
WAYS = {
    "graph": ("EAC", {"ensemble": "graph"}),
    "resampled": ("EAC", {"max_samples": 0.7, "missing_votes": "abstain"}),
    "auto": ("EAC", {"n_clusters": "auto"}),
    "guided auto": ("GuidedEAC", {"n_clusters": "auto"}),
    "bounds": ("EAC", {"max_cluster_size": 3000, "min_cluster_size": 1}),
    "guided bounds": ("GuidedEAC", {"max_cluster_size": 3000, "min_cluster_size": 1}),
    "approximate": ("CNBC", {"index": "approximate"}),
}
SPARSE = [("EAC", {"ensemble": "graph"}), ("GuidedEAC", {}), ("NBC", {}), ("CNBC", {})]
WEIGHTED = [("EAC", {}), ("EAC", {"ensemble": "graph"}), ("GuidedEAC", {})]

each_way = pytest.mark.parametrize(("name", "options"), WAYS.values(), ids=WAYS)


@each_way
def test_the_type_and_scale_of_features_change_nothing(name, options):
    expected = make(name, **options).fit_predict(X)
    assert consistency_index(Y, expected) > 0.5
    frozen = X.astype(np.float32)
    frozen.flags.writeable = False
    for form in frozen, np.asfortranarray(X, ">f8"), pl.DataFrame(X.astype(int)):
        np.testing.assert_array_equal(make(name, **options).fit_predict(form), expected)
    for moved in X + 1e9, X * 1e160, X * 1e-170, frozen * np.float32(2.0**100):
        model = make(name, **options).fit(moved)
        assert consistency_index(expected, model.labels_ + 1) > 0.98
        np.testing.assert_array_equal(model.predict(moved), model.labels_)


@pytest.mark.filterwarnings("ignore:n_neighbors=")
@each_way
def test_degenerate_features(name, options):
    for rows in X[:, :1], X[:2], np.ones((2, 1)), np.zeros((3000, 2)), np.tile(X[:3], (50, 1)):
        model = make(name, **{"n_clusters": 2} | options).fit(rows)
        found = model.labels_[model.labels_ >= 0]
        assert list(dict.fromkeys(found)) == list(range(model.n_clusters_))
        assert model.predict(rows[:1]).shape == (1,)


@each_way
def test_a_stored_model_reclusters_as_a_fresh_fit(name, options):
    answers = {"partial_labels": KNOWN, "must_link": [(1, 2)]}
    stored = pickle.dumps(make(name, **options).fit(X))
    expected = make(name, **options).fit_predict(X, **answers)
    np.testing.assert_array_equal(pickle.loads(stored).recluster(**answers).labels_, expected)


@pytest.mark.parametrize(("name", "options"), SPARSE)
def test_forms_of_sparse_features(name, options):
    rows = np.where(abs(X) > 80, X, 0)
    rows[:2] = 0
    expected = make(name, **options).fit_predict(sparse.csr_array(rows))
    assert consistency_index(Y, expected) > 0.5
    entries = sparse.coo_array(rows)
    halves = sparse.coo_array((np.tile(entries.data / 2, 2), tuple(np.tile(entries.coords, 2))))
    for form in halves, sparse.csc_matrix(rows, dtype=int), entries.tobsr((2, 3)), entries * 1e160:
        model = make(name, **options).fit(form)
        assert consistency_index(expected, model.labels_ + 1) > 0.98
        for new in form, form.toarray():
            np.testing.assert_array_equal(model.predict(new), model.labels_)
    assert halves.nnz == 2 * entries.nnz
    with pytest.raises(ValueError, match="infinity"):
        model.fit(entries * np.inf)


@pytest.mark.parametrize(("name", "options"), SPARSE)
def test_very_wide_or_empty_sparse_features_stay_sparse(name, options):
    entries = sparse.coo_array(X)
    wide = sparse.coo_array((entries.data, (entries.row, entries.col * 10**6)), (N, 10**7))
    assert consistency_index(Y, make(name, **options).fit_predict(wide)) > 0.5
    assert make(name, **options).fit_predict(sparse.csr_array((N, 5))).shape == (N,)


@pytest.mark.parametrize(("name", "options"), WEIGHTED)
def test_weights(name, options):
    def fit(weights):
        return make(name, **options).fit_predict(X, sample_weight=weights)

    np.testing.assert_array_equal(fit(np.full(N, 0.3)), fit(None))
    weights = WEIGHTS.copy()
    for form in weights, pd.Series(WEIGHTS, dtype="Int64"), WEIGHTS * 1e160, WEIGHTS * 1e-170:
        assert consistency_index(Y, fit(form)) > 0.98
    np.testing.assert_array_equal(weights, WEIGHTS)
    assert set(fit(np.arange(N) == 7)) <= {0, 1, 2}
    for bad, message in (-WEIGHTS, "negative"), (0 * WEIGHTS, "zero"), (WEIGHTS[1:], f"{N} rows"):
        with pytest.raises(ValueError, match=message):
            fit(bad)


@pytest.mark.parametrize("name", ["EAC", "single", "complete", "CNBC", "neighborhood"])
def test_sources(name):
    rows = np.vstack([X[:1], X[:1], X[2:]])
    expected = make(name).fit_predict(rows, sources=SOURCES)
    assert not len(violations(expected, sources=SOURCES).sources)
    names = np.array(["a", "b", "c", None])[SOURCES]
    for form in pd.Categorical(names), pl.Series(names.tolist()), names.astype(str):
        np.testing.assert_array_equal(make(name).fit_predict(rows, sources=form), expected)
    model = make(name).fit(rows)
    for none in [], [None] * N, np.arange(N):
        np.testing.assert_array_equal(make(name).fit_predict(rows, sources=none), model.labels_)
    with pytest.raises(ValueError, match=f"sources has 2 entries, but there are {N}"):
        model.recluster(sources=[0, 0])
    contradiction = {"sources": SOURCES, "must_link": [(0, 7), (7, 1)]}
    if name in HARD:
        with pytest.raises(ConstraintConflict, match="0, 7, 1"):
            model.recluster(**contradiction)
    else:
        assert len(set(model.recluster(**contradiction).labels_[:2])) == 2


@pytest.mark.parametrize("name", ["EAC", "GuidedEAC"])
def test_impossible_bounds_change_nothing(name):
    model = make(name).fit(X)
    for bounds in {"max_cluster_size": 39}, {"min_cluster_size": 41}, {"max_cluster_size": np.nan}:
        before = pickle.dumps(model.set_params(min_cluster_size=None, max_cluster_size=None))
        with pytest.raises(ValueError, match=next(iter(bounds))):
            model.set_params(**bounds).recluster()
        assert pickle.dumps(model.set_params(**dict.fromkeys(bounds))) == before
    model.set_params(max_cluster_size=40).fit(np.ones((N, 2)))
    assert np.bincount(model.labels_).tolist() == [40] * 3


@pytest.mark.parametrize("name", ["EAC", "GuidedEAC", "CNBC"])
def test_labels_in_another_order_than_the_frame_are_aligned(name):
    frame = pd.DataFrame(X, index=np.arange(N)[::-1])
    expected = make(name).fit(X, partial_labels=KNOWN)
    labels = pd.Series(KNOWN, index=frame.index).sample(frac=1, random_state=0)
    model = make(name).fit(frame, partial_labels=labels)
    for each in model, pickle.loads(pickle.dumps(model)).recluster(partial_labels=labels):
        np.testing.assert_array_equal(each.labels_, expected.labels_)
        np.testing.assert_array_equal(each.cluster_classes_, expected.cluster_classes_)


def test_a_mixed_table_in_either_library():
    data = {
        "size": [None if row % 10 == 0 else value for row, value in enumerate(X[:, 0])],
        "mass": X[:, 1].tolist(),
        "kind": [None if row % 7 == 0 else "abc"[label] for row, label in enumerate(Y)],
        "flag": (X[:, 2] > 500).tolist(),
        "same": ["x"] * N,
        "empty": [None] * N,
    }
    frame = pd.DataFrame(data)
    model = pickle.loads(pickle.dumps(make("GuidedEAC").fit(frame)))
    assert consistency_index(Y, model.labels_) > 0.95
    assert (model.n_features_in_, model.feature_names_in_.tolist()) == (6, list(data))
    np.testing.assert_array_equal(make("GuidedEAC").fit_predict(pl.DataFrame(data)), model.labels_)
    np.testing.assert_array_equal(model.predict(pl.DataFrame(data)), model.labels_)
    assert (model.predict(frame.assign(kind="unseen")) == model.labels_).mean() > 0.9
    nothing = pd.DataFrame({name: [None] for name in data})
    assert model.predict_proba(nothing).sum() == pytest.approx(1)
    np.testing.assert_array_equal(model.predict(frame.iloc[:, ::-1]), model.labels_)


@pytest.mark.parametrize("name", ["EAC", "GuidedEAC"])
def test_parameters_of_numpy_s_small_types(name):
    options = {"n_clusters": 100, "n_partitions": 120, "n_jobs": 2}
    small = {key: np.int8(value) for key, value in options.items()}
    expected = make(name, **options).fit_predict(np.r_[X, X + 1])
    np.testing.assert_array_equal(make(name, **small).fit_predict(np.r_[X, X + 1]), expected)
