"""Stored models: today's, and those of every earlier format."""

import pickle
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from estimator_cases import ALL, CONSTRAINED, X, make

from eacc._core import estimator

STORED = Path(__file__).parents[1] / "stored"
CENTRES = 20 * np.eye(3)
DATES = pd.DataFrame({f"day {j}": pd.to_datetime(19_000 + CENTRES[j], unit="D") for j in range(3)})
MIXED = pd.DataFrame(
    {
        "colour": ["red", "green", "blue"],
        "mass": CENTRES[0],
        "tagged": [False, True, False],
        "day": DATES["day 2"],
    }
)
NEW_ROWS = {  # one for each cluster, by the end of the file's name
    "labels": [],
    "precomputed": [],
    "dates": [DATES.astype(f"datetime64[{unit}]") for unit in ("s", "us", "ns")],
    "mixed": [MIXED, MIXED.iloc[:, ::-1], MIXED.assign(mass=np.nan, tagged=None, day=None)],
}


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
    model = pickle.loads(pickle.dumps(pickle.loads(path.read_bytes())))
    blobs = [0, 1, 2] * 15
    assert model.labels_.tolist() == blobs
    for new in NEW_ROWS.get(path.stem.split("-")[-1], [CENTRES]):
        assert model.predict(new).tolist() == [0, 1, 2]
    if type(model).__name__ in CONSTRAINED:
        assert model.cluster_classes_.tolist() == ["a", "b", "c"]
        model.recluster(partial_labels=["x", "y", "z"] + [None] * 42)
        assert model.cluster_classes_.tolist() == ["x", "y", "z"]
    assert model.recluster().labels_.tolist() == blobs


def test_the_blocks_of_format_2_become_codes():
    data = pickle.loads((STORED / "2-GuidedEAC-mixed.pickle").read_bytes())._data
    assert data.columns.categories == {0: ["blue", "green", "red"], 2: [False, True]}
    np.testing.assert_array_equal(data.X[6:9, [0, 2]], [[2, 0], [np.nan, 1], [0, 0]])
    assert data.sample_weight[:5].tolist() == [1, 2, 3, 4, 1]


@pytest.mark.parametrize("mmap_mode", [None, "r"])
@pytest.mark.parametrize("mapped", [False, True])
@pytest.mark.parametrize("name", [*ALL, "graph"])
def test_memory_maps_change_nothing(name, mapped, mmap_mode, tmp_path):
    np.save(tmp_path / "X.npy", X)
    rows = np.load(tmp_path / "X.npy", mmap_mode="r+" if mapped else None)
    expected, model = (make(name, metric="cosine").fit(form) for form in (X, rows))
    rows[:] = 1
    joblib.dump(model, tmp_path / "model")
    loaded = joblib.load(tmp_path / "model", mmap_mode=mmap_mode)
    np.testing.assert_array_equal(loaded.predict(X + 30), expected.predict(X + 30))
    np.testing.assert_array_equal(loaded.recluster().labels_, expected.labels_)
    if hasattr(model, "exemplars"):
        np.testing.assert_array_equal(loaded.exemplars(), expected.exemplars())


def test_a_newer_format_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(estimator, "FORMAT", estimator.FORMAT + 1)
        stored = pickle.dumps(make("NBC").fit(X))
    with pytest.raises(ValueError, match="Upgrade eacc-cnbc"):
        pickle.loads(stored)
