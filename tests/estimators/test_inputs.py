"""Awkward and bad input, for each of the four estimators."""

import copy
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from estimator_cases import ALL, CONSTRAINED, HARD, KNOWN, X, Y, make
from scipy import sparse

from cnbc import NBC
from eacc import EAC, ConstraintConflict, consistency_index, violations

TIMES = X.astype(int).astype("datetime64[s]")


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


@pytest.mark.parametrize("name", ALL)
def test_forms_of_features(name, tmp_path):
    expected = make(name).fit(X).labels_
    assert consistency_index(Y, expected) > 0.5
    np.save(tmp_path / "X.npy", X)
    for form in [
        read_only(X),
        np.asfortranarray(X),
        X.repeat(2, axis=1)[:, ::2],
        np.load(tmp_path / "X.npy", mmap_mode="r"),
        *(X.astype(dtype) for dtype in [">f8", "f4", "i2", object]),
        X.tolist(),
        pd.DataFrame(X, columns=list("abc")),
        pd.DataFrame(X, dtype="Int64"),
        pl.DataFrame(X),
    ]:
        model = make(name).fit(form)
        np.testing.assert_array_equal(model.labels_, expected)
        np.testing.assert_array_equal(model.predict(form), expected)
        np.testing.assert_array_equal(np.asarray(form, dtype=float), X)
    np.testing.assert_array_equal(make(name).fit_predict(pd.Series(list(X))), expected)
    flags = X % 3 == 0
    np.testing.assert_array_equal(
        make(name).fit_predict(flags), make(name).fit_predict(1.0 * flags)
    )


@pytest.mark.parametrize("name", ALL)
def test_new_rows_in_another_unit_or_order_of_columns(name):
    frame = pd.DataFrame(TIMES, columns=list("abc"))
    model = make(name).fit(frame.astype("datetime64[us]"))
    zoned = frame.apply(lambda column: column.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"))
    for form in frame.astype("datetime64[ns]"), frame.astype(str), zoned, frame[list("cab")]:
        np.testing.assert_array_equal(model.predict(form), model.labels_)


@pytest.mark.filterwarnings("ignore:.*distinct rows are each repeated")
@pytest.mark.parametrize("name", [*ALL, "graph"])
def test_near_repeats_count_as_exact_ones(name):
    rng = np.random.default_rng(0)
    wide = X @ rng.normal(size=(3, 64)) / 1000 + rng.normal(size=(len(X), 64))
    exact = np.vstack([wide, wide[:10].repeat(30, axis=0)])
    near = exact + 1e-4 * rng.normal(size=exact.shape) * (np.arange(420) >= len(X))[:, None]
    before = near.copy()
    np.testing.assert_array_equal(make(name).fit_predict(near), make(name).fit_predict(exact))
    np.testing.assert_array_equal(near, before)


@pytest.mark.parametrize("name", CONSTRAINED)
def test_series_are_aligned_by_their_index_also_after_unpickling(name):
    index = pd.Index([f"row {k}" for k in range(len(X))])
    given = {"partial_labels": KNOWN, "sources": np.where(KNOWN == 0, np.arange(len(X)), -1)}
    given["sources"][[0, np.argmax(Y[0] != Y)]] = 500
    weights = {} if name == "CNBC" else {"sample_weight": 1 + 9.0 * (X[:, 0] > 1000)}
    expected = make(name).fit(X, **given, **weights)
    shuffled = {
        key: pd.Series(values, index).sample(frac=1, random_state=0)
        for key, values in (given | weights).items()
    }
    model = make(name).fit(pd.DataFrame(X, index), **shuffled)
    loaded = pickle.loads(pickle.dumps(model)).recluster(**{key: shuffled[key] for key in given})
    for attribute in {"labels_", "confidence_", "cluster_classes_"} & vars(model).keys():
        np.testing.assert_array_equal(getattr(model, attribute), getattr(expected, attribute))
        np.testing.assert_array_equal(getattr(loaded, attribute), getattr(expected, attribute))


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize("moved", [X + 1e9, X * 1e160, X * 1e-170], ids=["shift", "huge", "tiny"])
def test_extreme_scales(name, moved):
    model = make(name).fit(moved)
    assert consistency_index(make(name).fit_predict(X), model.labels_ + 1) > 0.98
    np.testing.assert_array_equal(model.predict(moved), model.labels_)


@pytest.mark.filterwarnings("ignore:n_neighbors=")
@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize(
    "rows",
    [X[:, :1], np.pad(X, ((0, 0), (1, 1))), X[:2], np.ones((2, 1)), np.ones((3000, 2))],
    ids=["one feature", "constant columns", "two rows", "two equal rows", "identical rows"],
)
def test_degenerate_features(name, rows):
    model = make(name, n_clusters=2).fit(rows)
    found = model.labels_[model.labels_ >= 0]
    assert list(dict.fromkeys(found)) == list(range(model.n_clusters_))
    assert model.labels_.shape == (len(rows),)


@pytest.mark.parametrize("name", ALL)
def test_the_model_does_not_follow_the_caller_s_array(name):
    rows = X.copy()
    model = make(name).fit(rows)
    rows[:] = 0
    np.testing.assert_array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize("name", CONSTRAINED)
def test_no_constraints_in_any_form(name):
    expected = make(name).fit_predict(X)
    for pairs, known in (set(), [None] * len(X)), (np.empty((0, 2)), np.full(len(X), np.nan)):
        model = make(name).fit(X, must_link=pairs, cannot_link=pairs, partial_labels=known)
        np.testing.assert_array_equal(model.labels_, expected)
        assert list(model.cluster_classes_) == [None] * model.n_clusters_


@pytest.mark.parametrize("name", CONSTRAINED)
def test_classes_come_back_as_written(name):
    names = np.array(["007", "$x^$", "_a", None], dtype=object)
    model = make(name).fit(X, partial_labels=pd.Categorical(names[KNOWN]))
    np.testing.assert_array_equal(model.labels_, make(name).fit_predict(X, partial_labels=KNOWN))
    assert list(model.cluster_classes_[model.labels_[KNOWN >= 0]]) == list(names[Y[KNOWN >= 0]])


@pytest.mark.parametrize("name", CONSTRAINED)
def test_recluster_is_a_fresh_fit(name):
    first = {"must_link": [(0, 9), (1, 2)], "cannot_link": [(0, 18)]}
    model = make(name).fit(X, **first)
    for constraints in {"partial_labels": KNOWN}, {}, first:
        expected = make(name).fit_predict(X, **constraints)
        np.testing.assert_array_equal(model.recluster(**constraints).labels_, expected)


@pytest.mark.parametrize("name", ALL)
def test_threads_never_change_a_result(name):
    rng = np.random.default_rng(0)
    rows, pairs = rng.normal(size=(1500, 3)), rng.permutation(1500)[:80].reshape(-1, 2)
    classes = rows.argmax(axis=1)
    rows += 2 * np.eye(3)[classes]
    same = classes[pairs[:, 0]] == classes[pairs[:, 1]]
    answers = {
        "must_link": pairs[same],
        "cannot_link": pairs[~same],
        "partial_labels": np.where(np.arange(1500) < 40, classes, -1),
    }
    one, three = (
        make(name, n_jobs=n_jobs).fit(rows, **answers if name in CONSTRAINED else {})
        for n_jobs in (1, 3)
    )
    assert one.n_clusters_ > 1
    for attribute in {"labels_", "confidence_", "linkage_matrix_", "ndf_"} & vars(one).keys():
        np.testing.assert_array_equal(getattr(one, attribute), getattr(three, attribute))
    np.testing.assert_array_equal(one.predict(rows + 0.1), three.predict(rows + 0.1))


@pytest.mark.filterwarnings("ignore:.*n_clusters=")
@pytest.mark.parametrize("name", HARD)
def test_hard_constraints_hold(name):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(X[rng.integers(20, size=len(X))], index=np.arange(len(X))[::-1])
    secret, pairs = rng.integers(3, size=len(X)), rng.integers(len(X), size=(60, 2))
    same = secret[pairs[:, 0]] == secret[pairs[:, 1]]
    constraints = {
        "must_link": pairs[same],
        "cannot_link": pairs[~same],
        "partial_labels": np.where(KNOWN >= 0, secret, -1),
    }
    broken = violations(make(name).fit_predict(rows, **constraints), **constraints)
    assert [len(part) for part in broken] == [0, 0, 0]
    with pytest.raises(ConstraintConflict, match="0, 1, 2"):
        make(name).fit(X, must_link=[(0, 1), (1, 2)], cannot_link=[(0, 2)])


@pytest.mark.parametrize("name", ["EAC", "single", "CNBC"])
def test_very_many_constraints_past_32_bit_offsets(name):
    n = 65_537
    rows = np.random.default_rng(0).random((n, 2))
    chain = np.column_stack([np.arange(n - 2), np.arange(1, n - 1)]).astype(np.int32)
    model = make(name, n_clusters=2, n_partitions=3)
    model.fit(rows, must_link=chain, cannot_link=[(n - 2, n - 1)])
    if name in HARD:
        assert np.flatnonzero(model.labels_).tolist() == [n - 1]
    model.recluster(partial_labels=rows[:, 0] > 0.5)
    assert consistency_index(rows[:, 0] > 0.5, model.labels_) == 1


@pytest.mark.parametrize("name", ALL)
def test_a_refused_call_names_the_cause_and_changes_nothing(name):
    model = make(name).fit(pd.DataFrame(X, columns=list("abc")))
    before = pickle.dumps(model)
    calls = [
        (ValueError, "infinity", np.where(X[3, 1] == X, np.inf, X)[:, 1:], {}),
        (ValueError, "'id' numbers the rows", pd.DataFrame(X).assign(id=range(len(X))), {}),
        (ValueError, "2D", X[:, 0], {}),
        (ValueError, "0 sample", X[:0], {}),
        (MemoryError, "copy of X", np.broadcast_to(1, (10**10, 100)), {}),
    ]
    if name != "GuidedEAC":
        calls += [
            (ValueError, "NaN", np.where(X[3, 1] == X, np.nan, X)[:, 1:], {}),
            (ValueError, "NaN", np.ma.masked_equal(X, X[3, 1]), {}),
            (ValueError, "NaN", np.where(X[3, 1] == X, np.datetime64("NaT", "s"), TIMES), {}),
            (ValueError, "Column 0 holds -9999", np.where(KNOWN[:, None] == 0, -9999, X), {}),
        ]
    if name in CONSTRAINED:
        calls += [
            (ValueError, r"\(0, 50\).* 0 to 49", X[:50, :2], {"must_link": [(0, 50)]}),
            (ValueError, f"3 entries.* {len(X)} rows", X[:, :2], {"partial_labels": [0, 1, 2]}),
        ]
        with pytest.raises(ValueError, match="itself"):
            model.recluster(cannot_link=[(1, 1)])
    for error, message, rows, constraints in calls:
        with pytest.raises(error, match=message):
            model.fit(rows, **constraints)
        assert pickle.dumps(model) == before
    fresh = make(name)
    unfitted = copy.copy(vars(fresh))
    with pytest.raises(ValueError, match="infinity"):
        fresh.fit(X + np.inf)
    assert vars(fresh) == unfitted


@pytest.mark.parametrize("name", CONSTRAINED)
def test_known_labels_passed_as_y_get_a_warning(name):
    for unknown in -1, np.nan, None, pd.NA:
        with pytest.warns(UserWarning, match="partial_labels"):
            labels = make(name).fit_predict(X, np.where(KNOWN < 0, unknown, KNOWN))
    for y in Y, [[0], [0, 1]] * 60, sparse.eye_array(len(X)):
        np.testing.assert_array_equal(labels, make(name).fit_predict(X, y))


@pytest.mark.parametrize("name", ["EAC", "GuidedEAC"])
def test_numbers_of_clusters(name):
    with pytest.raises(ValueError, match=f"from 1 to n_samples={len(X)}"):
        make(name, n_clusters=len(X) + 1).fit(X)
    with pytest.warns(UserWarning, match="3 classes, more than n_clusters=2"):
        assert make(name, n_clusters=2).fit(X, partial_labels=KNOWN).n_clusters_ == 2
    assert make(name, n_clusters=len(X)).fit_predict(X).tolist() == list(range(len(X)))
    assert not make(name, n_clusters=1).fit_predict(X).any()


@pytest.mark.parametrize(
    ("model", "allowed"),
    [
        (EAC(penalty=-1), r"\[0.*inf\]"),
        (EAC(penalty=np.nan), r"\[0.*inf\]"),
        (EAC(linkage="ward"), "'complete'"),
        (EAC(ensemble="k-means"), "'kmeans'"),
        (EAC(distance_threshold=0.5), "exactly one"),
        (EAC(k_range=(5, 2)), "low <= high"),
        (EAC(n_jobs=0), "n_jobs"),
        (NBC(index="kd_tree"), "'packed'"),
    ],
    ids=repr,
)
def test_bad_options(model, allowed):
    with pytest.raises(ValueError, match=allowed):
        model.fit(X)
