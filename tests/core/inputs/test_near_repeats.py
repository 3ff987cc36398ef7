"""Rows that differ by rounding become equal, and no others do."""

import numpy as np
import pytest

from eacc._core.inputs.near_repeats import equalize_near_repeats


def equalized(X, discrete=()):
    X = X.copy()
    equalize_near_repeats(X, discrete)
    return X


@pytest.mark.parametrize(("n_repeated", "n_copies"), [(20, 40), (200, 4), (1, 1000)])
@pytest.mark.parametrize(("width", "noise"), [(384, 1e-8), (384, 1e-4), (12, 1e-5), (2, 1e-9)])
def test_near_repeats_become_exact(width, noise, n_repeated, n_copies):
    rng = np.random.default_rng(0)
    distinct = rng.normal(size=(300, width)) / np.sqrt(width)
    distinct[:, 16:18] = 0
    rows = np.r_[np.arange(300), rng.permutation(np.arange(n_repeated).repeat(n_copies))]
    X = distinct[rows]
    X[300:] += rng.normal(0, noise, X[300:].shape)
    np.testing.assert_array_equal(equalized(X), distinct[rows])


def distinct_rows():
    rng = np.random.default_rng(0)
    normal, group = rng.normal(size=(600, 40)), np.arange(600) % 30
    centres = rng.normal(size=(30, 40))[group]
    angles = np.sort(rng.random((3000, 1)))
    return {
        "a few tight clusters": centres[group % 3] + 1e-6 * normal,
        "many clusters": centres + 0.05 * normal,
        "a dense curve": np.sin(angles * rng.random(40) + 6 * rng.random(40)),
        "wild rows": normal * np.where(group == 0, 1e9, 1)[:, None],
        "wild and offset": 1e3 + normal * np.where(np.arange(600) < 3, 1e9, 1)[:, None],
        "one small column": np.c_[1e6 * centres[:, :12], normal[:, 0]],
        "one column that differs": np.c_[centres, centres[:, 0] + 1e-3 * normal[:, 0]],
        "streets of far towns": 50 * centres[:, :2] + 1e-3 * normal[:, :2],
        "gaps": np.where(rng.random((600, 40)) < 0.02, np.nan, centres),
        "huge values": 1e307 * normal,
    }


@pytest.mark.parametrize("name", distinct_rows())
def test_distinct_rows_stay(name):
    X = distinct_rows()[name]
    np.testing.assert_array_equal(equalized(X), X)


def test_discrete_columns_must_be_equal():
    rng = np.random.default_rng(0)
    X = 500 * rng.random((30, 40)).repeat(8, axis=0) + 1e-6 * rng.random((240, 40))
    X[:, 0] = X[:, 0].round() + np.arange(240) % 2
    found = equalized(X, discrete=[0])
    np.testing.assert_array_equal(found[:, 0], X[:, 0])
    assert len(np.unique(found, axis=0)) < len(X)
