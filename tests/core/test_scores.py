import pickle
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment

from eacc import consistency_index, match_labels, violations
from eacc._core import scores


@pytest.mark.parametrize("seed", range(30))
def test_consistency_index_is_the_best_of_all_matchings(seed):
    rng = np.random.default_rng(seed)
    true, found = rng.integers(rng.integers(1, 6), size=25), rng.integers(-1, seed % 6, size=25)
    best = max(np.mean(np.array(matching)[true] == found) for matching in permutations(range(5)))
    assert consistency_index(true, found) == pytest.approx(best)
    assert consistency_index([f"class {c}" for c in true], found) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(40))
def test_the_matching_of_large_tables_is_the_dense_one(seed, monkeypatch):
    monkeypatch.setattr(scores, "_SMALL_TABLE", 0)
    rng = np.random.default_rng(seed)
    n, (a, b), skew = rng.choice([60, 300, 5000]), rng.integers(1, 80, size=2), 1 + seed % 3
    true, found = ((rng.random(n) ** skew * size).astype(int) for size in (a, b))
    found = np.where(rng.random(n) < seed % 4 / 6, true % b, found)
    table = np.zeros((a, b))
    np.add.at(table, (true, found), 1)
    best = table[linear_sum_assignment(table, maximize=True)].sum()
    assert consistency_index(true, found) == pytest.approx(best / n)


def test_consistency_index_of_very_many_clusters():
    rows = np.arange(100_000)
    assert consistency_index(rows // 2, rows[::-1]) == 0.5


def test_consistency_index_needs_a_class_for_each_row():
    with pytest.raises(ValueError, match="holds nan"):
        consistency_index([0, np.nan], [0, 1])
    with pytest.raises(ValueError, match="got 3 and 2"):
        consistency_index([0, 1, 2], [0, 1])


def test_noise_breaks_must_links_and_no_cannot_links():
    pairs = [(0, 1), (1, 2), (3, 4), (4, 0)]
    broken = violations([0, 0, 1, -1, -1], must_link=pairs, cannot_link=pairs)
    assert broken.must_link.tolist() == [[0, 4], [1, 2], [3, 4]]
    assert broken.cannot_link.tolist() == [[0, 1]]
    assert broken.rows.shape == (0,)


def test_rows_outside_their_class_s_cluster():
    known = ["a", "a", "a", "b", "b", "b", "alone", None]
    broken = violations([0, 0, 1, 1, 1, -1, 0, 0], partial_labels=known)
    assert broken.rows.tolist() == [2, 5]
    assert broken.must_link.shape == broken.cannot_link.shape == (0, 2)


def test_rows_that_share_a_cluster_and_a_source():
    sources = ["a", "b", "a", "a", None, None, "b", "b"]
    broken = violations([0, 0, 0, 1, 1, 1, -1, -1], must_link=[(0, 3)], sources=sources)
    must_link, cannot_link, rows = broken
    assert (must_link.tolist(), len(cannot_link), len(rows)) == ([[0, 3]], 0, 0)
    assert pickle.loads(pickle.dumps(broken)).sources.tolist() == [0, 2]
    assert "sources=array([0, 2])" in repr(broken)
    assert violations([0, 0]).sources.tolist() == []


@pytest.mark.parametrize(
    ("labels", "previous", "expected"),
    [
        ([0, 0, 1, 1, 2], [5, 5, 0, 0, 9], [5, 5, 0, 0, 9]),
        ([0, 1, 1, 2, -1, 3], [4, 4, 4, 2], [5, 4, 4, 2, -1, 6]),  # a split, and appended rows
        ([0, 0, 0, 1], [3, 3, 8, -1], [3, 3, 3, 9]),  # 8 has gone, and is not used again
        ([0, 0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 0, 0], [1, 1, 1, 1, 1, 0, 0]),  # not greedy
        (["x", None, "y"], [1.0, np.nan, -2.0], [1, -1, 2]),
        ([1, 0], [], [0, 1]),
        ([-1, -1], [0, 1], [-1, -1]),
        ([], [], []),
    ],
)
def test_match_labels(labels, previous, expected):
    assert match_labels(labels, previous).tolist() == expected


def test_match_labels_needs_numbers_of_rows_that_are_still_there():
    with pytest.raises(ValueError, match="3 entries, more than the 2"):
        match_labels([0, 1], [0, 1, 2])
    for label in "a", 0.5, np.inf:
        with pytest.raises(ValueError, match="cluster numbers"):
            match_labels([0, 1], [0, label])


@pytest.mark.parametrize(
    ("given", "ok"),
    [
        ({}, True),
        ({"must_link": [(0, 1)], "cannot_link": [(1, 2)], "sources": ["a", "b", "a"]}, True),
        ({"must_link": [(0, 2)]}, False),
        ({"cannot_link": [(0, 1)]}, False),
        ({"partial_labels": ["a", None, "a"]}, False),
        ({"sources": ["a", "a", "b"]}, False),
    ],
)
def test_ok_says_that_nothing_is_broken(given, ok):
    assert violations([0, 0, 1], **given).ok is ok


def test_series_are_aligned_by_their_index():
    labels = pd.Series([0, 0, 1, 1, 2], index=list("abcde"))
    turned = labels[list("cadeb")]
    assert consistency_index(labels, turned) == 1
    sources = pd.Series(list("xyxyx"), labels.index)[list("acbde")]
    assert violations(labels, partial_labels=turned, sources=sources).ok


def test_match_labels_aligns_series_that_lack_each_other_s_rows():
    labels = pd.Series([0, 0, 1, 1, 2], index=list("abcde"))
    previous = pd.Series({"gone": 9, "d": 3, "too": 9, "a": 5, "also": 1, "and": 1})
    assert match_labels(labels, previous).tolist() == [5, 5, 3, 3, 10]
    assert match_labels(labels, previous[["gone"]]).tolist() == [10, 10, 11, 11, 12]
    with pytest.raises(ValueError, match="previous repeats 'a'"):
        match_labels(labels, previous[["a", "d", "a"]])


def test_match_labels_goes_by_position_where_the_indexes_say_nothing():
    previous = pd.Series([7, 3], index=["a", "a"])
    for index in None, ["a", "a", "b"]:
        assert match_labels(pd.Series([0, 1, 1], index), previous).tolist() == [7, 3, 3]
