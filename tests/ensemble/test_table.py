import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from eacc._ensemble import kmeans_ensemble, table_ensemble

TABLE = np.array([[0, 1], [0, 0], [-1, 1], [-1, 0], [1, 1]])
TEXT = [["a", "y"], ["a", "x"], [None, "y"], [None, "x"], ["b", "y"]]
GAPS = np.where(TABLE < 0, np.nan, TABLE)
HUGE = [2**62, 2**62, None, None, 2**62 + 1]

FORMS = {
    "list": TABLE.tolist(),
    "int8": TABLE.astype(np.int8),
    "big-endian": TABLE.astype(">i4"),
    "fortran": np.asfortranarray(TABLE),
    "large and negative": TABLE * 10**15,
    "unsigned with a mask": np.ma.masked_array(TABLE.astype(np.uint8), TABLE < 0),
    "floats": GAPS,
    "large floats": GAPS * 1e6,
    "text": TEXT,
    "text from numbers": TABLE.astype(str),
    "pandas text": pd.DataFrame(TEXT, index=range(5, 0, -1)),
    "pandas categories": pd.DataFrame(TEXT, dtype="category"),
    "pandas nullable": pd.DataFrame(GAPS).astype("Int64"),
    "pandas mixed": pd.DataFrame({"a": pd.array(HUGE, "Int64"), "b": TABLE[:, 1] > 0}),
    "polars text": pl.DataFrame(TEXT, orient="row"),
    "polars mixed": pl.DataFrame({"a": HUGE, "b": TABLE[:, 1] > 0}),
}


def together(labels):
    return (labels[:, :, None] == labels[:, None, :]) & (labels[:, :, None] >= 0)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_votes(form):
    found = table_ensemble(FORMS[form])
    assert np.array_equal(together(found.labels), together(TABLE.T))
    assert found.labels.max() < 5
    assert sorted(found.order) == list(range(5))


@pytest.mark.parametrize("seed", range(20))
def test_random_tables(seed):
    rng = np.random.default_rng(seed)
    n, width = rng.integers(2, 300), rng.integers(1, 40)
    table = rng.integers(-3, rng.choice([0, 1, 4, 100, 1000]), size=(n, width))
    table.flags.writeable = False
    found = table_ensemble(table)
    assert np.array_equal(together(found.labels), together(table.T))
    assert np.array_equal(np.sort(found.order), np.arange(n))


def test_shuffled_rows_get_an_order_nearly_as_good_as_the_features_give():
    X = np.random.default_rng(0).normal(size=(20_000, 2))
    made = kmeans_ensemble(X, 16, None, n_jobs=None, random_state=0, verbose=False)

    def clusters_per_block(order, size):
        blocks = np.sort(made.labels[:, order].reshape(-1, size), axis=1)
        return 1 + np.count_nonzero(np.diff(blocks)) / len(blocks)

    order = table_ensemble(made.labels.T).order
    for size in 50, 1000:
        assert clusters_per_block(order, size) < 1.3 * clusters_per_block(made.order, size)


@pytest.mark.parametrize(
    ("table", "error", "message"),
    [
        ([[0, 1.5], [1, 1]], ValueError, "Column 1 of X holds 1.5"),
        (np.array([[0, 1], [np.inf, 1]]), ValueError, "Column 0 of X holds inf"),
        ([0, 1, 1], ValueError, r"got shape \(3,\)"),
        ([[0, 1], [1]], ValueError, "rows of equal length"),
        ([[0, 1]], ValueError, "at least 2 rows"),
        (np.empty((4, 0)), ValueError, "1 column"),
        (sparse.eye(3), TypeError, "an array or a data frame"),
        ({"a": [0, 1]}, TypeError, "not dict"),
    ],
)
def test_bad_tables(table, error, message):
    with pytest.raises(error, match=message):
        table_ensemble(table)
