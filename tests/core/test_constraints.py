"""Reading pairs and labels, in all the forms that users hold them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from eacc._core.constraints.given import check_constraints

PAIRS = [(3, 1), (0, 2), (1, 3)]


@pytest.mark.parametrize(
    "pairs",
    [
        PAIRS,
        set(PAIRS),
        {frozenset(pair) for pair in PAIRS},
        zip([3, 0], [1, 2], strict=True),
        dict.fromkeys(PAIRS).keys(),
        *(np.array(PAIRS, dtype) for dtype in ["f8", "f4", "u1", "u8", "i4", ">i8", object]),
        np.asfortranarray(PAIRS),
        [np.array(pair) for pair in PAIRS],
        pd.DataFrame(PAIRS, index=[7, 8, 9]),
        pd.DataFrame(PAIRS, dtype="Int64"),
        pd.MultiIndex.from_tuples(PAIRS),
        pd.Series(PAIRS),
        pl.DataFrame(PAIRS, orient="row"),
        sparse.coo_array(([1, 1, 0], ([3, 0, 0], [1, 2, 1])), shape=(4, 4)),
        sparse.csr_matrix(([True, True], ([3, 0], [1, 2])), shape=(4, 4)),
    ],
    ids=lambda pairs: type(pairs).__name__,
)
def test_forms_of_pairs(pairs):
    constraints = check_constraints(4, must_link=pairs)
    assert constraints.must_link.tolist() == [[0, 2], [1, 3]]
    assert constraints.must_weights.tolist() == [1, 1]


@pytest.mark.parametrize(
    "empty", [None, [], (), set(), {}, np.empty((0, 2)), np.empty(0), pd.DataFrame()], ids=repr
)
def test_anything_empty_is_no_constraint(empty):
    assert not check_constraints(4, empty, empty, empty)


def test_a_repeated_pair_counts_once_at_its_largest_weight():
    matrix = sparse.coo_array(([2, 3, 0.5, 0.5], ([0, 1, 2, 0], [1, 0, 3, 3])), shape=(4, 4))
    pairs, pulls = check_constraints(4, matrix, partial_labels=[0, 0, 1, 1]).pulls()
    assert pairs.tolist() == [[0, 1], [0, 3]]  # the labels already give 1 to (0, 1) and (2, 3)
    assert pulls.tolist() == [2, 0.5]


def test_a_row_paired_with_itself():
    assert not check_constraints(4, must_link=[(2, 2)])
    with pytest.raises(ValueError, match=r"\(2, 2\).*itself"):
        check_constraints(4, cannot_link=[(2, 2)])


@pytest.mark.parametrize(
    ("pairs", "named"),
    [
        ([(0, 1), (-1, 2)], r"\(-1, 2\)"),
        ([(0, 4)], r"\(0, 4\)"),
        ([(0, 10**400)], r"\(0, 1000"),
        ([(0, 1.5)], r"\(0, 1.5\)"),
        ([(0, np.nan)], r"\(0, nan\)"),
        ([(0, None)], r"\(0, None\)"),
        ([(True, 2)], r"\(True, 2\)"),
        (np.array([[True, False]]), r"\(True, False\)"),
        (pd.DataFrame({"a": [True], "b": [2]}), r"\(True, 2\)"),
        (pl.DataFrame({"a": [True], "b": [2]}), r"\(True, 2\)"),
        (np.ma.masked_equal([(0, 3)], 3), r"\(0, None\)"),
        ([("0", "1")], r"\('0', '1'\)"),
        (np.array([[0, 2**64 - 1]], dtype=np.uint64), "18446744073709551615"),
        ((0, 1), r"shape \(2,\)"),
        ([(0, 1, 2)], r"shape \(1, 3\)"),
        ([(0, 1), (2,)], r"shape \(2,\)"),
        (np.eye(4), r"shape \(4, 4\)"),
        (3, r"shape \(\)"),
    ],
)
def test_bad_pairs_are_named_with_the_valid_range(pairs, named):
    with pytest.raises(ValueError, match=named) as caught:
        check_constraints(4, cannot_link=pairs)
    assert "cannot_link" in str(caught.value)
    assert "from 0 to 3" in str(caught.value)


def test_bad_matrices():
    with pytest.raises(ValueError, match=r"\(4, 4\).*\(3, 3\)"):
        check_constraints(4, sparse.eye_array(3))
    for weight in -2.0, np.nan, -np.inf:
        with pytest.raises(ValueError, match=rf"{weight} at \(0, 3\)"):
            check_constraints(4, sparse.coo_array(([weight], ([0], [3])), shape=(4, 4)))
    with pytest.raises(TypeError, match="sparse matrix, not a dict"):
        check_constraints(4, {(0, 1): 2.0})


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        ([7, -1, 2, 7], [7, 2]),
        (np.array([3, -1, 0, 3], np.int8), [3, 0]),
        (np.array([-2, -1, 10**12, -2]), [-2, 10**12]),
        (np.array([[7], [-1], [2], [7]]), [7, 2]),
        (np.array([0.5, np.nan, 2, 0.5]), [0.5, 2]),
        (np.ma.masked_equal([7, 9, 2, 7], 9), [7, 2]),
        ([True, None, False, True], [True, False]),
        (["a", None, "b", "a"], ["a", "b"]),
        (["a", -1, "b", "a"], ["a", "b"]),
        (["a", "", "b", "a"], ["a", "b"]),
        (["007", pd.NA, "7", "007"], ["007", "7"]),
        (["none", "null", "NA", "none"], ["none", "NA"]),
        ([(1, 2), None, (3, 4), (1, 2)], [(1, 2), (3, 4)]),
        *((np.array(["a", unknown, "b", "a"]), ["a", "b"]) for unknown in [-1, -1.0, np.nan]),
        (pd.Categorical(["a", None, "b", "a"], categories=["c", "b", "a"]), ["a", "b"]),
        (pd.Series([7, pd.NA, 2, 7], dtype="Int64", index=[3, 2, 1, 0]), [7, 2]),
        (pd.Series(["a", None, "b", "a"], dtype="string"), ["a", "b"]),
        (pd.DataFrame({"class": ["a", None, "b", "a"]}), ["a", "b"]),
        (pl.Series(["a", None, "b", "a"]), ["a", "b"]),
        (pl.Series([7, None, 2, 7]), [7, 2]),
    ],
)
def test_forms_of_labels(labels, names):
    constraints = check_constraints(4, partial_labels=labels)
    assert constraints.classes.tolist() == [0, -1, 1, 0]
    assert constraints.cluster_classes(np.array([0, 1, 2, 0])).tolist() == [
        names[0],
        None,
        names[1],
    ]


def test_bad_labels():
    with pytest.raises(ValueError, match="3 entries, but there are 4 rows"):
        check_constraints(4, partial_labels=[0, 1, 2])
    with pytest.raises(ValueError, match=r"shape \(4, 2\)"):
        check_constraints(4, partial_labels=np.zeros((4, 2)))
    for labels in "abcd", {0: "a", 1: "b", 2: "a", 3: "b"}, [[0, 1], [1], [0], [1]]:
        with pytest.raises(TypeError, match="label for each row"):
            check_constraints(4, partial_labels=labels)


def test_only_minus_one_and_one_gets_a_warning_from_the_callers_line():
    with pytest.warns(UserWarning, match="read as unknown") as caught:
        check_constraints(4, partial_labels=np.array([1.0, -1, 1, -1]))
    assert caught[0].filename == __file__
