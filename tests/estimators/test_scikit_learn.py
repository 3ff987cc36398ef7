"""The estimators as scikit-learn's tools use them."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from estimator_cases import ALL, CONSTRAINED, X, Y, make
from sklearn.cluster import KMeans
from sklearn.exceptions import NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.utils.estimator_checks import parametrize_with_checks

KNOWN = np.where(np.arange(len(Y)) % 4 == 0, np.minimum(Y, 1), -1)  # it joins two of the blobs

# As for KMeans: a row of weight 2 is not drawn by the random numbers that would draw two rows.
NOT_REPEATS = dict.fromkeys(
    [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")],
    "weights are not repeated rows",
)


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks(
    [make(name, n_clusters=2) for name in ALL], expected_failed_checks=lambda _: NOT_REPEATS
)
def test_common_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", CONSTRAINED)
def test_constraints_pass_through_a_pipeline(name):
    expected = make(name, n_clusters=2).fit_predict(scale(X), partial_labels=KNOWN)
    pipeline = make_pipeline(StandardScaler(), make(name, n_clusters=2))
    prefixed = {f"{name.lower()}__partial_labels": KNOWN}
    np.testing.assert_array_equal(pipeline.fit_predict(X, **prefixed), expected)
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline[-1].set_fit_request(partial_labels=True)
        np.testing.assert_array_equal(pipeline.fit_predict(X, partial_labels=KNOWN), expected)
        np.testing.assert_array_equal(pipeline.fit(X, partial_labels=KNOWN).predict(X), expected)


@pytest.mark.parametrize("name", CONSTRAINED)
def test_grid_search_slices_partial_labels(name):
    grid = {"n_neighbors": [2, 15]} if name == "CNBC" else {"n_clusters": [6, 2]}
    search = GridSearchCV(
        make(name), grid, scoring="adjusted_rand_score", cv=2, error_score="raise"
    )
    search.fit(X, np.minimum(Y, 1), partial_labels=KNOWN)
    assert search.best_index_ == 1
    assert search.best_score_ > 0.6


@pytest.mark.parametrize("name", ALL)
def test_feature_names(name):
    frame = pd.DataFrame(X, columns=list("abc"))
    model = make(name).fit(frame)
    assert model.feature_names_in_.tolist() == list("abc")
    with pytest.raises(ValueError, match="missing:\n- c"):
        model.predict(frame[list("ab")])
    assert not hasattr(model.fit(X), "feature_names_in_")


@pytest.mark.parametrize("name", ALL)
def test_recluster_needs_a_fit(name):
    with pytest.raises(NotFittedError):
        make(name).recluster()


@pytest.mark.parametrize("name", CONSTRAINED)
def test_a_metadata_request_is_stored_as_plain_values(name):
    with sklearn.config_context(enable_metadata_routing=True):
        stored = pickle.dumps(make(name, n_clusters=2).set_fit_request(partial_labels="known"))
    assert b"sklearn" not in stored
    pipeline = make_pipeline(StandardScaler(), pickle.loads(stored))
    with sklearn.config_context(enable_metadata_routing=True):
        assert pipeline.fit(X, known=KNOWN)[-1].cluster_classes_.tolist() == [1, 0]


@pytest.mark.parametrize(
    "change", [{"ensemble__kmeans__n_clusters": 4}, {"ensemble": KMeans(5, n_init=1)}]
)
def test_recluster_warns_of_a_change_to_a_nested_estimator(change):
    member = make_pipeline(SimpleImputer(), KMeans(5, n_init=1))
    model = pickle.loads(pickle.dumps(make("EAC", ensemble=member, n_partitions=3).fit(X)))
    labels = model.recluster().labels_
    with pytest.warns(UserWarning, match="change to ensemble; call fit"):
        np.testing.assert_array_equal(model.set_params(**change).recluster().labels_, labels)
