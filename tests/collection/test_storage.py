"""A collection's file."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from guided_cases import mixed_table, topics

from eacc import Collection, GuidedEAC
from eacc._collection import storage

STORED = Path(__file__).parents[1] / "stored"
DATED = mixed_table()[0].assign(day=pd.to_datetime(np.arange(360) % 9, unit="D"))


@pytest.fixture
def path(tmp_path):
    Collection(np.arange(40.0)[:, None] ** 2, range(40), GuidedEAC(2)).save(tmp_path / "file")
    return tmp_path / "file"


@pytest.mark.parametrize("X", [DATED, topics()[0]], ids=["table", "sparse"])
def test_a_loaded_collection_acts_as_the_saved_one(X, tmp_path):
    ids = [7, "7", *range(8, X.shape[0] + 6)]
    rows = Collection(X, ids, GuidedEAC(range(2, 9), n_partitions=20))
    rows.label({7: 1, "7": "é"}, by="crowd")
    rows.link(cannot_link=[(8, 9)])
    rows.save(tmp_path / "file")
    for other in Collection.load(tmp_path / "file"), pickle.loads(pickle.dumps(rows)):
        np.testing.assert_equal(dict(other.assignments()), dict(rows.assignments()))
        np.testing.assert_array_equal(other.predict(X), rows.predict(X))
        np.testing.assert_array_equal(other.suggest_points(5), rows.suggest_points(5))
        np.testing.assert_array_equal(other.suggest_pairs(5), rows.suggest_pairs(5))


@pytest.mark.parametrize("number", range(1, storage.FORMAT + 1))
def test_every_format_opens_whole(number):
    rows = Collection.load(STORED / f"{number}-Collection.eacc")
    assert rows.clusters().name.tolist() == ["a", "both"]
    assert rows.suspect_labels(5).by.tolist() == ["llm"]
    assert rows.refit() == ([], [], [])


def test_a_process_that_dies_while_saving_leaves_the_old_file(path):
    before = path.read_bytes()
    script = "import os, sys, eacc; rows = eacc.Collection.load(sys.argv[1]); rows.remove([0]); "
    script += "os.fsync = lambda _: os._exit(9); rows.save(sys.argv[1])"
    assert subprocess.run([sys.executable, "-c", script, path], check=False).returncode == 9
    assert path.read_bytes() == before
    Collection.load(path).save(path)
    assert list(path.parent.iterdir()) == [path]


class Trap:
    def __reduce__(self):
        return pytest.fail, ("code ran",)


def test_truncated_and_foreign_files_are_refused(path):
    whole = path.read_bytes()
    np.savez(path.with_suffix(".npz"), header=np.array([Trap()]))
    foreign = path.with_suffix(".npz").read_bytes(), pickle.dumps(Trap())
    for content in b"", whole[:-30], whole[: len(whole) // 2], *foreign:
        path.write_bytes(content)
        with pytest.raises(ValueError, match="not a saved Collection, or it is truncated"):
            Collection.load(path)


def test_a_newer_file_is_refused(path, monkeypatch):
    monkeypatch.setattr(storage, "FORMAT", storage.FORMAT - 1)
    with pytest.raises(ValueError, match="Upgrade eacc-cnbc"):
        Collection.load(path)
