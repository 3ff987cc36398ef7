"""Block access to arrays, memory maps and Dask arrays, and what Dask does not check."""

from itertools import count

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask import delayed
from scipy import sparse

from eacc._core.inputs import chunks
from eacc._core.inputs.chunks import is_chunked, open_chunks

X = np.random.default_rng(0).normal(size=(1_000, 6))
FORMS = {
    "array": X,
    "sparse": sparse.csr_array(X),
    "dask": da.from_array(X, chunks=((600, 0, 3, 397), 4)),
}


def numbered(block, first_row):
    return np.column_stack([first_row + np.arange(block.shape[0]), block @ np.eye(6)])


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_each_row_once(form, monkeypatch):
    monkeypatch.setattr(chunks, "_BLOCK_VALUES", 2**12)
    source, expected = open_chunks(FORMS[form], n_jobs=2), numbered(X, 0)
    np.testing.assert_array_equal(np.vstack(source.map("Test", numbered)), expected)
    result = source.map_rows(numbered, dtype=np.float32, width=7)
    assert isinstance(result, da.Array) == (form == "dask")
    np.testing.assert_array_equal(result, expected.astype(np.float32), strict=False)
    for rows in np.array([999, 0, 601, 0]), np.arange(0):
        np.testing.assert_array_equal(source.take(rows) @ np.eye(6), X[rows])


def test_only_a_large_memory_map_stays_where_it_is(tmp_path):
    small, large = (np.memmap(tmp_path / str(n), "f4", "w+", shape=(n, 99)) for n in (10**4, 10**5))
    assert [is_chunked(rows) for rows in (X, small, large, FORMS["dask"])] == [0, 0, 1, 1]


@pytest.mark.parametrize("n_rows", [597, 603])
def test_a_chunk_that_has_not_its_declared_length_is_named(n_rows):
    lazy = da.concatenate([X[:400], da.from_delayed(delayed(X[:n_rows]), (600, 6), X.dtype)])
    message = rf"Chunk 1 of X, from row 400, has shape \({n_rows}, 6\)"
    with pytest.raises(ValueError, match=message):
        open_chunks(lazy).map("Test", numbered)
    with pytest.raises(ValueError, match=message):
        open_chunks(lazy).map_rows(numbered, dtype=float, width=7).compute()


def test_a_chunk_that_changes_between_passes_is_refused():
    calls = count()
    rolling = delayed(lambda: np.roll(X, next(calls), axis=0))()
    source = open_chunks(da.from_delayed(rolling, X.shape, X.dtype))
    source.map("Test", numbered)
    with pytest.raises(ValueError, match=r"Chunk 0 .* not the same .*persist"):
        source.take(np.array([5]))


def test_what_is_no_dense_dask_array_gets_its_remedy():
    with pytest.raises(TypeError, match=r"DataFrame.*to_dask_array\(lengths=True\)"):
        open_chunks(dd.from_pandas(pd.DataFrame(X), 2))
    with pytest.raises(TypeError, match=r"csr_matrix.*X.compute\(\)"):
        open_chunks(da.from_array(X, (500, 6)).map_blocks(sparse.csr_matrix)).map("Test", numbered)
