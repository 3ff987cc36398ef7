"""The ensemble on a real cluster of worker processes."""

import os
import pickle

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster
from joblib import parallel_config
from sklearn.cluster import KMeans
from sklearn.model_selection import cross_val_score

from eacc import EAC, GuidedEAC, consistency_index
from eacc._ensemble.kmeans import partitions as kmeans
from eacc._guided import landmarks

X = np.random.default_rng(0).normal(size=(2000, 6))


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def tasks_done(client):
    return np.array(list(client.run(lambda dask_worker: dask_worker.state.executed_count).values()))


@pytest.mark.parametrize(
    ("n_features", "options"),
    [(2, {}), (6, {"n_jobs": 1}), (6, {"ensemble": KMeans(20, n_init=1, max_iter=3)})],
)
def test_workers_give_the_local_result(client, n_features, options):
    model = EAC(3, n_partitions=30, random_state=0, **options)
    local = model.fit(X[:, :n_features]).partitions_, model.labels_
    before = tasks_done(client)
    with parallel_config(backend="dask"):
        model.fit(X[:, :n_features])
    assert (tasks_done(client) > before).all()
    assert np.array_equal(model.partitions_, local[0])
    assert np.array_equal(model.labels_, local[1])


def test_fits_that_themselves_run_on_the_workers(client):
    def scores(**options):
        model = EAC(3, n_partitions=10, random_state=0)
        return cross_val_score(model, X, X[:, 0] > 0, scoring="rand_score", cv=3, **options)

    expected = scores()
    with parallel_config(backend="dask"):
        assert np.array_equal(scores(n_jobs=-1), expected)


def test_the_data_travels_once_and_not_with_the_tasks(client, monkeypatch):
    sent = []

    def record(leaves):
        sent.append(leaves)
        return vars(leaves)

    monkeypatch.setattr(kmeans.Leaves, "__getstate__", record, raising=False)
    with parallel_config(backend="dask"):
        EAC(n_partitions=40).fit(X)
    assert len(sent) == 1


@pytest.mark.parametrize("n_lost", [1, 2])
def test_workers_are_lost_in_mid_fit(client, monkeypatch, n_lost):
    client.wait_for_workers(2, timeout=60)
    model = EAC(3, n_partitions=100, random_state=0)
    expected = model.fit(X).partitions_
    victims = set(list(client.run(os.getpid).values())[:n_lost])
    run_on_workers = kmeans.run_on_workers

    def lose_workers(*args):
        for p, labels in enumerate(run_on_workers(*args)):
            if p == 2:
                for victim in victims:
                    psutil.Process(victim).kill()
            yield labels

    monkeypatch.setattr(kmeans, "run_on_workers", lose_workers)
    with parallel_config(backend="dask"):
        model.fit(X)
    client.wait_for_workers(2, timeout=60)
    assert victims.isdisjoint(client.run(os.getpid).values())
    assert np.array_equal(model.partitions_, expected)


BLOB = np.arange(3000) % 5
EMBEDDINGS = np.random.default_rng(0).normal(size=(3000, 48)).astype(np.float32)
EMBEDDINGS += 2 * EMBEDDINGS[BLOB]


def on_the_graph(rows, **options):
    return EAC(5, ensemble="graph", n_partitions=20, random_state=0, **options).fit(rows)


def test_a_dask_array_gives_the_partitions_of_a_memory_map(client, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("eacc._core.inputs.chunks._LARGEST_LOADED_MAP", 0)
    np.save(tmp_path / "X.npy", EMBEDDINGS)
    expected = on_the_graph(np.load(tmp_path / "X.npy", mmap_mode="r"))
    assert consistency_index(BLOB, expected.labels_) == 1
    for chunks in (700, 48), (1600, 20):
        model = on_the_graph(da.from_array(EMBEDDINGS, chunks), verbose=True)
        assert np.array_equal(model.partitions_, expected.partitions_)
        assert np.array_equal(model.linkage_matrix_, expected.linkage_matrix_)
    assert "Neighbours" in capsys.readouterr().err

    stored = pickle.dumps(model)
    assert len(stored) < EMBEDDINGS.nbytes * 0.75
    model = pickle.loads(stored).set_params(n_clusters=3).recluster()
    assert np.array_equal(model.labels_, expected.set_params(n_clusters=3).recluster().labels_)
    with pytest.raises(ValueError, match="Dask array and keeps no copy"):
        model.predict(EMBEDDINGS)


def test_a_worker_dies_while_the_graph_is_built(client, tmp_path):
    def die_on_second_read(chunk, block_id=None):
        if block_id[0] == 3:
            with open(tmp_path / "reads", "a") as reads:
                reads.write(".")
            if (tmp_path / "reads").read_text() == "..":
                os._exit(1)
        return chunk

    client.wait_for_workers(2, timeout=60)
    rows, before = da.from_array(EMBEDDINGS, (700, 48)), set(client.run(os.getpid).values())
    model = on_the_graph(rows.map_blocks(die_on_second_read, meta=EMBEDDINGS[:0]))
    client.wait_for_workers(2, timeout=60)
    assert len(before - set(client.run(os.getpid).values())) == 1
    assert np.array_equal(model.partitions_, on_the_graph(rows).partitions_)


def test_rows_that_come_from_a_shuffle(client):
    frame = pd.DataFrame(EMBEDDINGS).rename(columns=str).assign(key=np.arange(3000)[::-1])
    rows = dd.from_pandas(frame, 3).set_index("key").to_dask_array(lengths=True)
    assert consistency_index(BLOB[::-1], on_the_graph(rows).labels_) == 1


def test_bad_dask_arrays(client):
    rows = da.from_array(EMBEDDINGS, (700, 48))
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        on_the_graph(rows[rows[:, 0] > 0])
    with pytest.raises(ValueError, match="need X in memory"):
        on_the_graph(rows, max_samples=0.5)
    rows[2900, 3] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        on_the_graph(rows)


def test_a_closed_client(client):
    with Client(client.scheduler.address) as other:
        rows = other.persist(da.from_array(EMBEDDINGS, (700, 48)))
    with pytest.raises(RuntimeError, match="closed"):
        on_the_graph(rows)


def test_guided_survives_a_killed_worker_and_goes_on_asking(client, tmp_path, monkeypatch):
    def die_on_first_read(chunk, block_id=None):
        if block_id[0] == 3 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return chunk

    monkeypatch.setattr(landmarks, "MOST_ROWS", 2000)
    monkeypatch.setattr(landmarks, "N_LANDMARKS", 600)
    client.wait_for_workers(2, timeout=60)
    rows = da.from_array(EMBEDDINGS, (700, 48)).map_blocks(die_on_first_read, meta=EMBEDDINGS[:0])
    model, expected = (GuidedEAC(3, random_state=0).fit(X) for X in (rows, EMBEDDINGS))
    assert (tmp_path / "died").exists()
    assert np.array_equal(model.labels_, expected.labels_)
    assert np.array_equal(model.suggest_points(5), expected.suggest_points(5))
    assert np.array_equal(model.predict(rows).compute(), model.labels_)
    client.wait_for_workers(2, timeout=60)
