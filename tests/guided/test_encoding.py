"""The encoding gives like columns, whatever the input came as."""

import pickle

import numpy as np
import pytest
from guided_cases import topics, wide_rows
from sklearn.datasets import load_digits, load_iris, load_wine, make_circles
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from eacc._core.inputs.dataset import Dataset
from eacc._guided.features.encoding import (
    SparseEncoding,
    fit_encoding,
    migrate_encoding,
    restore_encoding,
)

WINE = load_wine().data


def encode(X, categorical=()):
    return fit_encoding(X, np.isin(np.arange(X.shape[1]), categorical))


def test_categories_become_indicators_beside_the_numbers():
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(size=90), np.arange(90) % 3, 1000 * rng.normal(size=90)]
    encoding = encode(X, [1])
    np.testing.assert_array_equal(encoding.source, [0, 1, 1, 1, 2])
    columns = encoding.transform(X)
    assert columns.dtype == np.float32
    np.testing.assert_allclose(columns[:, 1:4], np.tile(np.eye(3), (30, 1)) - 1 / 3, atol=1e-6)
    np.testing.assert_allclose(
        columns[:, 0], (X[:, 0] - X[:, 0].mean()) / np.ptp(X[:, 0]), atol=1e-6
    )
    np.testing.assert_allclose(encoding.sizes[[0, 4]], np.ptp(X, axis=0)[[0, 2]] / np.ptp(X))


def test_very_many_categories_give_a_bounded_width_and_every_column_a_place():
    X = np.random.default_rng(0).integers(900, size=(1000, 5)).astype(float)
    X[:, 4] = np.nan
    source = encode(X, range(5)).source
    assert len(source) <= 2048 + 5
    assert set(source) == set(range(5))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (3, 200), (60, 4), (60, 40)])
def test_extreme_and_missing_values_give_finite_columns(dtype, shape):
    rng, limits = np.random.default_rng(0), np.finfo(dtype)
    extremes = np.array([0, 1, np.nan, limits.max, limits.min, limits.tiny], dtype)
    tables = [rng.choice(extremes, shape), np.exp(3 * rng.normal(size=shape)).astype(dtype)]
    tables += [np.full(shape, value) for value in extremes]
    for fitted in tables:
        encoding = encode(fitted)
        assert np.isfinite([encoding.weights, encoding.sizes]).all()
        assert all(np.isfinite(encoding.transform(new)).all() for new in tables)


def test_a_large_offset_costs_no_precision():
    np.testing.assert_allclose(
        encode(WINE + 1e9).transform(WINE + 1e9), encode(WINE).transform(WINE), atol=1e-5
    )


@pytest.mark.parametrize("sign", [1, -1e-3])
@pytest.mark.parametrize("odd", [None, 0, -5, np.nan])
def test_amounts_that_span_decades_count_by_their_logarithm(sign, odd):
    logs = np.random.default_rng(0).normal(np.arange(600) % 3 * 2.5 + 3, 0.3)
    amounts = np.r_[np.exp(logs), [] if odd is None else [odd] * 30][:, None] * sign
    column = encode(amounts).transform(amounts)[:600, 0]
    assert abs(np.corrcoef(column, logs)[0, 1]) > 0.99


def test_measurements_and_heavy_tailed_coordinates_get_no_logarithm():
    for X in WINE, load_iris().data, np.random.default_rng(0).standard_t(1, (500, 3)):
        assert not encode(X).knees.any()


def test_principal_axes_keep_their_common_unit_and_sorted_measurements_do_not():
    scores = PCA(20, random_state=0).fit_transform(load_digits().data)
    ratios = encode(scores).transform(scores).std(axis=0) / scores.std(axis=0)
    np.testing.assert_allclose(ratios, ratios[0], rtol=1e-3)
    ordered = WINE[:, np.argsort(-WINE.mean(axis=0))]
    np.testing.assert_allclose(np.ptp(encode(ordered).transform(ordered), axis=0), 1, rtol=1e-3)


@pytest.mark.parametrize("width", [64, None])
def test_embeddings_of_any_lengths_are_as_unit_rows(width):
    X = normalize(wide_rows([60] * 6)[0][:, :width])
    stretched = X * np.random.default_rng(0).lognormal(size=(len(X), 1))
    np.testing.assert_allclose(
        encode(stretched).transform(stretched), encode(X).transform(X), atol=1e-4
    )


def test_lengths_that_part_the_rows_are_kept():
    rng = np.random.default_rng(0)
    level = rng.integers(1, 4, (400, 1))
    rings = make_circles(400, factor=0.2, random_state=0)[0] @ rng.normal(size=(2, 200))
    along_a_line, with_noise_in_step = rng.normal(5 * level, [1 + 0 * level, level], (2, 400, 200))
    for X in rings, along_a_line, with_noise_in_step, load_digits().data:
        assert not encode(X).unit_rows


def test_dense_counts_are_as_sparse_ones_and_empty_rows_change_nothing():
    X = topics()[0].astype(float)
    padded = np.vstack([X.toarray(), np.zeros((40, X.shape[1]))])
    np.testing.assert_array_equal(Dataset(padded).empty, np.arange(len(padded)) >= X.shape[0])
    np.testing.assert_allclose(encode(padded).typical(padded), encode(X).transform(X), atol=1e-4)


def test_a_table_with_many_dummies_is_still_a_table():
    X = np.c_[WINE, np.eye(150)[np.random.default_rng(0).integers(150, size=len(WINE))]]
    assert not isinstance(encode(X), SparseEncoding)
    assert not encode(X).by_direction
    assert encode(wide_rows([30] * 4)[0]).by_direction


def test_rows_with_nothing_given_change_nothing():
    padded = np.vstack([WINE, np.full((50, 13), np.nan)])
    np.testing.assert_array_equal(encode(padded).typical(padded), encode(WINE).typical(WINE))


def test_the_state_is_plain_values():
    for X in WINE, topics()[0].astype(float):
        stored = pickle.dumps(vars(encoding := encode(X)))
        assert b"eacc" not in stored
        restored = restore_encoding(pickle.loads(stored))
        np.testing.assert_array_equal(restored.transform(X), encoding.transform(X))


def test_a_state_of_format_2_reads_codes_as_it_read_their_indicators():
    stored = {
        "low": np.array([0, 0, 0, 2.5]),
        "ranges": np.array([0.25, 0.25, 0, 5]),
        "centre": np.float32([0.5, 0.5, 0, 0.25]),
        "axes": np.zeros((4, 1), np.float32),
    }
    encoding = restore_encoding(migrate_encoding(stored, np.array([2, 0, 0])))
    columns = encoding.transform(np.array([[1, np.nan, 20], [np.nan, np.nan, 50]]))
    np.testing.assert_allclose(columns, [[-0.5, 0.5, 0, 0.25], [0, 0, 0, 0.75 + np.log(2)]], 1e-6)
