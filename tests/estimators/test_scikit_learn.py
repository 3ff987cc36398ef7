"""The estimators as scikit-learn's tools use them."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from estimator_cases import ALL, CONSTRAINED, X, Y, make
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.utils.estimator_checks import parametrize_with_checks

KNOWN = np.where(np.arange(len(Y)) % 4 == 0, np.minimum(Y, 1), -1)  # it joins two of the blobs


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks([make(name, n_clusters=2) for name in ALL])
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
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[list("cba")])
    assert not hasattr(model.fit(X), "feature_names_in_")


@pytest.mark.parametrize("name", ALL)
def test_recluster_needs_a_fit(name):
    with pytest.raises(NotFittedError):
        make(name).recluster()
