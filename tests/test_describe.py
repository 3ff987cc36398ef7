import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import ks_2samp
from sklearn.feature_extraction.text import TfidfVectorizer

from eacc import describe

TEXTS = ["My card is LOST", "lost my wallet", "my refund is late", "refund, please", None]
CUSTOMERS = {
    "spent": [10, 20, 60, 1000, 3000, None],
    "plan": ["free", "free", "free", "pro", "pro", "free"],
    "joined": [dt.datetime(2020, 1, day) for day in (1, 2, 3, 1, 2, 3)],
    "fax": [None, None, None, 1.0, 2.0, 3.0],
}


@pytest.mark.parametrize("seed", range(5))
def test_numbers_have_the_median_and_the_two_sample_distance(seed):
    rng = np.random.default_rng(seed)
    X, labels = rng.integers(8, size=(60, 4)), rng.integers(-1, 3, size=60)
    result = pd.DataFrame(describe(X, labels, top=4))
    assert len(result) == 12
    for cluster, feature, value, overall, score in result.itertuples(index=False):
        inside, outside = X[labels == cluster, feature], X[labels != cluster, feature]
        assert (value, overall) == (np.median(inside), np.median(X[:, feature]))
        assert score == pytest.approx(ks_2samp(inside, outside, method="asymp").statistic)
    assert (result.groupby("cluster").score.diff().dropna() <= 0).all()


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_table_is_described_in_its_own_units(frame):
    result = describe(frame(CUSTOMERS), [*"aaabbb"])
    found = {(row[0], row[1]): row[2:] for row in zip(*result.values(), strict=True)}
    assert found["a", "spent"][:2] == (20, 60)
    assert found["b", "plan"] == ("pro", "free", pytest.approx(2 / 3))
    assert found["a", "joined"] == (dt.datetime(2020, 1, 2), dt.datetime(2020, 1, 2), 0)
    assert found["a", "fax"] == (None, 2, 1)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("first", ["spent", "plan"])
def test_the_result_makes_a_frame(frame, first):
    table = pd.DataFrame({"spent": [1, 2, 8, 9], "plan": [*"aabb"]})
    result = describe(table[[first, *table.columns.drop(first)]], [0, 0, 1, 1])
    assert frame(result).shape == (4, 5)


@pytest.mark.parametrize("form", [list, pd.Series, pl.Series, np.array])
def test_texts_and_their_matrix_give_the_same_words(form):
    labels = [0, 0, 1, 1, -1]
    result = describe(form(TEXTS), labels, top=1)
    assert [*zip(*result.values(), strict=True)] == [
        (0, "lost", 1, 0.4, 1),
        (1, "refund", 1, 0.4, 1),
    ]
    words = TfidfVectorizer()
    matrix = words.fit_transform(text or "" for text in TEXTS)
    same = describe(matrix, labels, top=1, feature_names=words.get_feature_names_out())
    assert pd.DataFrame(same).equals(pd.DataFrame(result))


def test_words_keep_their_marks():
    assert describe(["हिन्दी", "other"], [0, 1]).feature.tolist() == ["हिन्दी", "other"]


def test_a_reordered_series_is_aligned():
    table, labels = pd.DataFrame(CUSTOMERS), pd.Series([*"aaabbb"])
    assert pd.DataFrame(describe(table, labels[::-1])).equals(pd.DataFrame(describe(table, labels)))


def test_one_cluster_has_nothing_to_stand_apart_from_and_noise_is_not_described():
    assert describe([[1], [2]], [0, 0]).score.tolist() == [0]
    assert len(describe([[1], [2]], [-1, -1]).score) == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [({"top": 0}, "top"), ({"feature_names": "ab"}, "2 entries"), ({"labels": [0]}, "1 entries")],
)
def test_bad_input(options, message):
    with pytest.raises(ValueError, match=message):
        describe(**{"X": [[1], [2]], "labels": [0, 1]} | options)
