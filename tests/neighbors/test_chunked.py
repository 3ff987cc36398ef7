"""The graph of a memory map and of a Dask array."""

import tracemalloc

import dask.array as da
import numpy as np
import pytest
from distributed import Client

from eacc import _neighbors
from eacc._core.inputs.chunks import open_chunks
from eacc._neighbors import embed, neighbor_graph
from eacc._neighbors.chunked import cluster


def chunked_graph(X, k, metric, n_jobs=None, verbose=False):
    return _neighbors.chunked_graph(open_chunks(X, n_jobs, verbose), k, metric=metric)


def rows(kind="clusters", n=2_400, d=72):
    rng = np.random.default_rng(0)
    latent = 3 * rng.normal(size=(20, 6))[rng.integers(20, size=n)] + rng.normal(size=(n, 6))
    X = rng.normal(size=(n, d)) if kind == "structureless" else latent @ rng.normal(size=(6, d))
    X[: n // 2] += 1e4 * (kind == "far groups")
    X[-1] *= 1e9 if kind == "outlier" else 1
    X[:, 0] *= 1e4 if kind == "huge feature" else 1
    X[: 300 * (kind == "duplicates")] = X[-1]
    return X.astype(np.float32)


def mapped(X, folder):
    np.save(folder / "X.npy", X)
    return np.load(folder / "X.npy", mmap_mode="r")


def recall(graph, X):
    lengths = np.square(X[:, None].astype(float) - X[graph.indices]).sum(axis=2)
    assert (np.diff(np.sort(graph.indices), axis=1) > 0).all()
    assert (graph.indices != np.arange(len(X))[:, None]).all()
    return np.mean(lengths <= neighbor_graph(X, 10, exact=True).lengths[:, -1:] * (1 + 1e-6))


@pytest.mark.parametrize(
    "kind", ["clusters", "structureless", "far groups", "outlier", "huge feature", "duplicates"]
)
def test_the_graph_is_accurate_and_the_same_for_all_chunks(kind, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_MERGED_ROWS", 1_000)
    X = rows(kind)
    graph = chunked_graph(mapped(X, tmp_path), 10, metric="euclidean", n_jobs=2)
    assert recall(graph, X) > 0.94
    lazy = da.from_array(X, chunks=((1_700, 0, 3, 697), 50))
    np.testing.assert_equal(chunked_graph(lazy, 10, metric="euclidean"), graph)


@pytest.mark.parametrize("n", [2, 300])
def test_few_rows_are_searched_exactly(n, tmp_path):
    X, k = rows(n=n), min(n - 1, 10)
    graph = chunked_graph(mapped(X, tmp_path), k, metric="cosine")
    np.testing.assert_array_equal(graph.indices, neighbor_graph(embed(X, "cosine"), k).indices)


def test_a_memory_map_is_not_copied(tmp_path):
    X = mapped(rows(n=24_000, d=512), tmp_path)
    tracemalloc.start()
    graph = chunked_graph(X, 10, metric="cosine")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.6 * X.nbytes
    exact = neighbor_graph(embed(X, "cosine"), 10, exact=True)
    np.testing.assert_allclose(graph.lengths.mean(), exact.lengths.mean(), rtol=0.05)


@pytest.mark.parametrize(
    ("value", "message"),
    [(np.nan, "NaN.* row 2390"), (np.inf, "infinity in row 2390"), (0, "Row 2390 is all zeros")],
)
def test_a_bad_row_in_a_late_chunk_is_named(value, message):
    X = rows()
    X[2_390] = value
    with pytest.raises(ValueError, match=message):
        chunked_graph(da.from_array(X, chunks=700), 10, metric="cosine")


def test_unknown_chunk_sizes_are_refused():
    X = da.from_array(rows(), chunks=700)
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        chunked_graph(X[X[:, 0] > 0], 10, metric="euclidean")


def test_a_client_gives_the_same_graph_and_progress_until_it_is_closed(capsys):
    X = da.from_array(rows(), chunks=700)
    expected = chunked_graph(X, 10, metric="cosine", verbose=True)
    assert "100%" in capsys.readouterr().err
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with Client(
        processes=False,
        n_workers=2,
        dashboard_address=None,
        host="tcp://127.0.0.1",
        scheduler_kwargs=quiet,
    ):
        X = X.persist()
        np.testing.assert_equal(chunked_graph(X, 10, metric="cosine", verbose=True), expected)
    assert "100%" in capsys.readouterr().err
    with pytest.raises(RuntimeError, match=r"client.*closed"):
        chunked_graph(X, 10, metric="cosine")
