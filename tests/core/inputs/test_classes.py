"""Spellings and placeholders among labels, and a column of labels for each answerer."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from eacc._core.inputs.classes import read_answerers, read_classes


def read(labels):
    classes, names = read_classes(labels, len(labels), "labels")
    return classes.tolist(), names


@pytest.mark.parametrize(
    ("labels", "classes", "names"),
    [
        (["Cat", "dog", "cat", "CAT ", "cat"], [0, 1, 0, 0, 0], ["cat", "dog"]),
        (["caf\u00e9", "cafe\u0301"], [0, 0], ["caf\u00e9"]),
        ([1.0, "1", 2], [0, 0, 1], [1.0, 2]),
        (["a", "A", "Co", "CO", "a "], [0, 1, 2, 3, 0], ["a", "A", "Co", "CO"]),
        (pd.Series(["cat", "Cat"], dtype="category"), [0, 1], ["cat", "Cat"]),
        (pl.Series(["cat", "Cat"], dtype=pl.Categorical), [0, 1], ["cat", "Cat"]),
        (["None", "none", "x", "x"], [-1, 0, 1, 1], ["none", "x"]),
        (["a", "?", "N/A", "unknown", "a"], [0, -1, -1, 1, 0], ["a", "unknown"]),
    ],
)
def test_spellings(labels, classes, names):
    assert read(labels) == (classes, names)


@pytest.mark.parametrize(
    ("labels", "named"),
    [
        (np.array([0, 1, -1, -1, -1]).astype(np.uint8), "255 in 3 of 5"),
        (np.array([0, 1, -1, -1, -1]).astype(np.uint64), "18446744073709551615"),
        ([0.0, -100.0, -100.0], "-100"),
        ([1, 999, 999], "999"),
        (["a", "Unknown", "Unknown", "UNKNOWN"], "'Unknown' in 3 of 4"),
        (["a", "b"] + ["N/A"] * 11 + [None] * 20, "'N/A' in 11 of 33"),
    ],
)
def test_a_placeholder_that_is_the_commonest_class_is_refused(labels, named):
    with pytest.raises(ValueError, match=named):
        read(labels)


@pytest.mark.parametrize("names", [[254, 255], [-7, -100]])
def test_a_number_among_its_kind_is_no_placeholder(names):
    assert read(np.repeat(names, [1, 20]))[1] == names


ANSWERS = {"ann": ["cat", None, None], "bo": ["dog", "Cat", None]}


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame(ANSWERS),
        pl.DataFrame(ANSWERS),
        pd.DataFrame(ANSWERS).to_numpy(),
        [["cat", "dog"], [-1, "Cat"], [None, ""]],
        list(zip(*ANSWERS.values(), strict=True)),
    ],
)
def test_answerers_share_their_classes(table):
    classes, names = read_answerers(table, 3, "labels")
    assert (classes.tolist(), names) == ([[0, 1], [-1, 0], [-1, -1]], ["cat", "dog"])
    with pytest.raises(ValueError, match=r"shape \(3, 2\), but there are 4 rows"):
        read_answerers(table, 4, "labels")


def test_a_sequence_is_one_answerer():
    assert read_answerers([5, -1, 2], 3, "labels")[0].tolist() == [[0], [-1], [1]]
    assert read_answerers(None, 2, "labels")[0].tolist() == [[-1], [-1]]
