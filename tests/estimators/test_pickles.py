"""Stored models: today's, and those of every earlier format."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from estimator_cases import ALL, CONSTRAINED, X, make

from eacc._core import estimator

STORED = Path(__file__).parents[1] / "stored"


def is_plain(value):
    if isinstance(value, dict):
        return all(map(is_plain, [*value, *value.values()]))
    if isinstance(value, np.ndarray):
        return value.dtype != object or is_plain(value.tolist())
    if type(value) in (list, tuple, range):
        return all(map(is_plain, value))
    return value is None or isinstance(value, str | int | float | np.generic)


@pytest.mark.parametrize("name", ALL)
def test_a_round_trip(name):
    constraints = {"must_link": [(0, 1)], "cannot_link": [(0, 3)]} if name in CONSTRAINED else {}
    model = make(name).fit(X, **constraints)
    assert is_plain(model.__getstate__())
    loaded = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(loaded.predict(X + 30), model.predict(X + 30))
    np.testing.assert_array_equal(loaded.recluster(**constraints).labels_, model.labels_)


@pytest.mark.parametrize("name", ALL)
def test_the_stored_attributes_are_those_of_the_current_format(name):
    stored = pickle.loads((STORED / f"{estimator.FORMAT}-{name}.pickle").read_bytes())
    assert vars(stored).keys() == vars(make(name).fit(X)).keys()


@pytest.mark.parametrize("path", sorted(STORED.glob("*.pickle")), ids=lambda path: path.stem)
def test_every_stored_model_opens_whole(path):
    model = pickle.loads(path.read_bytes())
    blobs = [0, 1, 2] * 15
    assert model.labels_.tolist() == blobs
    if path.stem.count("-") == 1:  # it has features
        assert model.predict(20 * np.eye(3)).tolist() == [0, 1, 2]
    if type(model).__name__ in CONSTRAINED:
        assert model.cluster_classes_.tolist() == ["a", "b", "c"]
        model.recluster(partial_labels=["x", "y", "z"] + [None] * 42)
        assert model.cluster_classes_.tolist() == ["x", "y", "z"]
    assert model.recluster().labels_.tolist() == blobs


def test_a_newer_format_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(estimator, "FORMAT", estimator.FORMAT + 1)
        stored = pickle.dumps(make("NBC").fit(X))
    with pytest.raises(ValueError, match="Upgrade eacc-cnbc"):
        pickle.loads(stored)
