"""A collection's calls, one by one."""

import gc
import pickle
import weakref

import numpy as np
import pandas as pd
import polars as pl
import pytest
from guided_cases import mixed_table, topics, wide_rows
from sklearn.datasets import make_blobs

from eacc import Collection, ConstraintConflict, GuidedEAC, consistency_index

X, y = make_blobs([90, 70, 50, 30], centers=20 * np.eye(4), shuffle=False, random_state=0)
IDS = [f"r{row}" for row in range(len(X))]


def collect(rows=X, ids=IDS, n_clusters="auto", **options):
    return Collection(rows, ids, GuidedEAC(n_clusters, n_partitions=40, random_state=0, **options))


def clusters(rows, ids=None):
    return rows.assignments(ids).cluster


def test_the_tables():
    rows = collect()
    rows.label({"r0": "a", "r100": "b"})
    for frame in pd.DataFrame, pl.DataFrame:
        assert frame(rows.assignments()).shape == (len(X), 4)
        assert list(frame(rows.clusters())["size"]) == [90, 70, 50, 30]
    assert rows.clusters().name.tolist() == ["a", "b", None, None]
    assert clusters(rows, rows.clusters().exemplar).tolist() == [0, 1, 2, 3]
    assert rows.assignments(["r239", "r1"]).name.tolist() == [None, "a"]
    assert rows.predict(20 * np.eye(4)).tolist() == [0, 1, 2, 3]


def test_a_label_moves_its_row_and_no_id_changes():
    rows = collect()
    rows.label(pd.Series({"r1": "a", "r2": "a", "r100": "beta"}))
    assert rows.label({"r0": "Beta "}) == (["r0"], [], [])
    assert rows.assignments(["r0"]).name.tolist() == ["beta"]
    assert rows.label({"r0": None}) == (["r0"], [], [])
    np.testing.assert_array_equal(clusters(rows), y)


def test_a_model_s_wrong_labels_are_overruled_and_suspected():
    rows, said = collect(), np.where(np.arange(len(X)) % 8, y, (y + 1) % 4)
    assert rows.label(dict(zip(IDS, said, strict=True)), by="llm").moved == []
    suspects = rows.suspect_labels(30)
    assert set(suspects.id) == set(IDS[::8])
    assert set(suspects.by) == {"llm"}
    np.testing.assert_array_equal(suspects.likelier, y[[int(key[1:]) for key in suspects.id]])


@pytest.mark.parametrize("n_clusters", ["auto", 4])
def test_edits_last(n_clusters, tmp_path):
    rows = collect(n_clusters=n_clusters)
    rows.label({"r100": "b", "r170": "c"})
    assert rows.merge([2, 1], name="both") == (IDS[160:210], [], [2])
    assert rows.split(0).opened == [4]
    edited = clusters(rows)
    assert np.sum(edited == 0) >= np.sum(edited == 4)
    rows.label({"r230": "d", "r171": "both"})
    rows.add(X[::6] + 0.1, range(40))
    rows.refit()
    rows.save(tmp_path / "file")
    rows = Collection.load(tmp_path / "file")
    assert rows.refit().opened == []
    np.testing.assert_array_equal(clusters(rows, IDS), edited)
    assert rows.clusters().name.tolist() == [None, "both", "d", None]


def test_undo_goes_back_but_frees_no_id():
    rows = collect()
    rows.split(0)
    rows.rename(4, "new")
    rows.undo()
    assert rows.undo().closed == [4]
    np.testing.assert_array_equal(clusters(rows), y)
    with pytest.raises(ValueError, match="nothing to undo"):
        rows.undo()
    assert rows.split(0).opened == [5]


def table_with_a_new_kind():
    table, kinds = mixed_table()
    return table.drop(columns="sex").assign(site=np.where(kinds == 2, "new", table["site"])), kinds


@pytest.mark.parametrize("data", [lambda: wide_rows([60] * 10), topics, table_with_a_new_kind])
def test_adding_opens_a_cluster_for_a_new_class_alone(data):
    features, classes = data()
    take = getattr(features, "iloc", features).__getitem__
    late, places = classes == classes.max(), np.arange(len(classes))
    first, usual = places[~late & (places % 4 > 0)], places[~late & (places % 4 == 0)]
    rows = collect(take(first), first, int(classes.max()))
    before = clusters(rows)
    assert rows.add(take(usual[::2]), usual[::2]) == ([], [], [])
    new = np.r_[usual[1::2], places[late][:30]]
    change = rows.add(take(new), new)
    assert len(change.opened) == 1
    assert consistency_index(classes[new], clusters(rows, new)) > 0.85
    np.testing.assert_array_equal(clusters(rows, first), before)
    assert change.opened[0] not in rows.refit().closed
    assert clusters(rows, rows.suggest_points(1)) == change.opened


def test_a_new_class_is_found_along_an_axis_that_the_old_rows_lack():
    rng, classes = np.random.default_rng(0), np.r_[np.arange(1500) % 10, [10] * 30]
    hidden = rng.normal(rng.normal(size=(10, 150))[np.arange(1530) % 10] / 2)
    features = np.c_[hidden, 15 * (classes == 10)] @ np.linalg.qr(rng.normal(size=(400, 151)))[0].T
    rows = collect(features[:1200], range(1200), 10)
    [opened] = rows.add(features[1200:], range(1200, 1530)).opened
    assert np.mean((clusters(rows) == opened) == (classes == 10)) > 0.995


def test_a_refit_leaves_close_calls_where_they_are():
    features, _ = wide_rows([60] * 20, spread=1.5)
    rows = collect(features[:600], range(600), 20)
    rows.add(features[600:], range(600, 1200))
    assert len(rows.refit().moved) <= 0.03 * len(rows)


def test_removed_rows_leave_no_trace(tmp_path):
    table = pd.DataFrame(X).add_prefix("x").assign(note=np.where(y == 3, "secret", "plain"))
    rows = collect(table)
    rows.label({"r239": "private", "r0": "a"})
    rows.link(must_link=[("r239", "r238")])
    held = weakref.ref(rows._state.rows.whole().X)
    assert rows.remove(IDS[210:]) == ([], [], [3])
    gc.collect()
    assert held() is None
    rows.save(tmp_path / "file")
    for trace in b"secret", b"private", b"r239", X[239, 0].tobytes():
        assert trace not in (tmp_path / "file").read_bytes()
    assert X[0, 0].tobytes() in (tmp_path / "file").read_bytes()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda rows: rows.label({"r5": "a", "nobody": "b"}), "'nobody'"),
        (lambda rows: rows.add(X[:2], ["new", "r7"]), "'r7' is in the collection"),
        (lambda rows: rows.add(X[:2], ["new", "new"]), "'new' is repeated"),
        (lambda rows: rows.add(X[:2], ["new"]), "1 ids for 2 rows"),
        (lambda rows: rows.add(X[:2, :3], [1, 2]), "3 features|3 columns"),
        (lambda rows: rows.add(X[:2], [1.5, 2]), "1.5"),
        (lambda rows: rows.remove("r1"), "in a list"),
        (lambda rows: rows.remove(["r1", 1]), "id 1"),
        (lambda rows: rows.merge([0, 9]), "cluster with the id 9"),
        (lambda rows: rows.merge([0, 0]), "at least two"),
        (lambda rows: rows.rename(2, "a"), "called 'a' already"),
        (lambda rows: rows.split(3, 31), "too few rows"),
        (lambda rows: rows.link(must_link=[("r0", "r100")]), "r0, r100"),
    ],
)
def test_a_refused_call_names_the_cause_and_changes_nothing(call, message):
    rows = collect()
    rows.label({"r0": "a", "r100": "b"})
    before = pickle.dumps(rows._state)
    with pytest.raises((ValueError, TypeError, ConstraintConflict), match=message):
        call(rows)
    assert pickle.dumps(rows._state) == before
    assert rows.undo().moved == []


def test_names_stay_text_in_a_notebook():
    rows = collect()
    rows.rename(0, "<script>$x$")
    assert "&lt;script&gt;$x$" in rows._repr_html_()
    assert repr(rows) == "<Collection: 240 rows, 4 clusters (1 named), 0 labels, 0 pairs>"
