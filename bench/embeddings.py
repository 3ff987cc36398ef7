"""Embeddings and images: the neighbour graph and the estimators on it, beside their peers.

``--data`` holds clinc150.npz and stackoverflow.npz. The images come from Debian's package
dataset-fashion-mnist.
"""

import gzip
import tracemalloc
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from datasets import EMBEDDING_SETS, Labelled, embeddings, some_labels
from measure import best_time, best_times, in_fresh_process, peer, print_table, seconds
from numpy.typing import NDArray
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors

from cnbc import CNBC, NBC
from eacc import EAC, GuidedEAC, consistency_index
from eacc._neighbors import neighbor_graph

Row = list[object]

K = 15
RECALL = 0.97
FASHION = Path("/usr/share/datasets/fashion-mnist")


def text(options: Namespace, n: int | None = 20_000, name: str = "clinc150") -> Labelled:
    """The first ``n`` rows that have a class, or with None all the rows."""
    if options.data is None:
        raise SystemExit(f"This benchmark needs --data, a folder with {name}.npz.")
    with np.load(options.data / f"{name}.npz") as file:
        X, y = file["X"].astype(np.float32), file["y"].astype(np.intp)
    rows = np.arange(len(y)) if n is None else np.flatnonzero(y >= 0)[:n]
    rows = rows[: len(rows) // (8 if options.quick else 1)]
    return X[rows], y[rows]


def fashion(options: Namespace, n: int = 70_000) -> Labelled:
    def read(kind: str, header: int) -> NDArray[np.uint8]:
        files = (FASHION / f"{part}-{kind}-ubyte.gz" for part in ("train", "t10k"))
        return np.frombuffer(b"".join(gzip.decompress(f.read_bytes())[header:] for f in files), "B")

    n //= 8 if options.quick else 1
    X, y = read("images-idx3", 16).reshape(-1, 784), read("labels-idx1", 8)
    return X[:n].astype(np.float32), y[:n].astype(np.intp)


def recall_meter(X: NDArray) -> tuple[NDArray, Callable[[NDArray], float]]:
    """Some rows, and a function that scores their neighbours against scikit-learn's."""
    rows = np.random.default_rng(0).choice(len(X), 1_000, replace=False)
    truth = NearestNeighbors(n_neighbors=K + 1, algorithm="brute").fit(X).kneighbors(X[rows])[1]
    found_by = lambda found: (truth[:, 1:, None] == found[:, None]).any(axis=2).mean()  # noqa: E731
    return rows, found_by


def nn_descent(X: NDArray) -> Callable[[], NDArray] | None:
    """pynndescent's graph, once it has compiled. Its lists start with the row itself."""
    if not (module := peer("pynndescent")):
        return None

    def search(rows: NDArray) -> NDArray:
        return module.NNDescent(rows, n_neighbors=K + 1, random_state=0, n_jobs=1).neighbor_graph[0]

    search(X[:1_000])
    return partial(search, X)


def faiss_rows(X: NDArray, rows: NDArray, recall: Callable[[NDArray], float]) -> Iterator[Row]:
    """The sampled rows' searches are scaled to all the rows. IVF probes until it has the recall."""
    if not (faiss := peer("faiss")):
        return
    flat = faiss.IndexFlatL2(X.shape[1])
    cells = faiss.IndexIVFFlat(faiss.IndexFlatL2(X.shape[1]), X.shape[1], int(len(X) ** 0.5))
    cells.cp.niter, cells.cp.max_points_per_centroid = 5, 40
    for name, index in ("faiss flat", flat), ("faiss IVF", cells):
        building, _ = best_time(lambda index=index: (index.train(X), index.add(X)), 1)  # type: ignore[misc]
        while True:
            searching, (_, found) = best_time(partial(index.search, X[rows], K + 1), 1)
            if index is flat or recall(found) >= RECALL:
                break
            index.nprobe += 1 + index.nprobe // 3
        yield [f"{name}, scaled", building + searching * len(X) / len(rows), recall(found)]


def graph(options: Namespace) -> None:
    def table(title: str, X: NDArray, repeats: int) -> Iterator[Row]:
        rows, recall = recall_meter(X)
        calls = {"ours, approximate": lambda: neighbor_graph(X, K, exact=False).indices}
        if search := nn_descent(X):
            calls["pynndescent"] = search
        calls["ours, exact"] = lambda: neighbor_graph(X, K, exact=True).indices
        results: list[Any] = []
        for name, call in calls.items():
            time, found = best_time(call, 3 if name == "ours, approximate" else repeats)
            results.append([name, time, recall(found[rows])])
        for name, time, share in [*results, *faiss_rows(X, rows, recall)]:
            yield [title, name, seconds(time), f"{share:.3f}", f"{time / results[0][1]:.1f}×"]

    sets = [("text", text, 3), ("images", fashion, 1)]
    print_table(
        f"The graph of {K} neighbours",
        ["Data", "Method           ", "Time", "Recall", "Over ours"],
        (row for name, load, repeats in sets for row in table(name, load(options)[0], repeats)),
    )


def nbc(options: Namespace) -> None:
    """The peers only find neighbours. On unit rows scikit-learn's Euclidean search is faster."""
    X, _ = text(options)
    exact, approximate = NBC(metric="cosine"), NBC(metric="cosine", index="approximate")
    brute = NearestNeighbors(n_neighbors=K, algorithm="brute")
    contests = [("exact", exact, "scikit-learn", lambda: brute.fit(X).kneighbors())]
    if search := nn_descent(X):
        contests.append(("approximate", approximate, "pynndescent", search))

    def rows() -> Iterator[Row]:
        for name, model, rival, call in contests:
            ours, theirs = best_times([partial(model.fit, X), call])
            agreement = adjusted_rand_score(exact.labels_, model.labels_)
            times = seconds(ours), rival, seconds(theirs), f"{theirs / ours:.1f}×"
            yield [name, *times, f"{agreement:.3f}"]

    header = ["Index      ", "NBC.fit", "Peer        ", "Its search", "Ratio", "ARI with exact"]
    print_table("NBC on text", header, rows())


def models(n_clusters: int, metric: str) -> dict[str, Any]:
    return {
        "NBC, approximate": NBC(metric=metric, index="approximate"),
        "EAC, graph": EAC(n_clusters, ensemble="graph", metric=metric, random_state=0),
        "GuidedEAC": GuidedEAC(n_clusters, random_state=0),
    }


def _whole_fits(options: Namespace, name: str, n_jobs: int) -> dict[str, tuple[float, str]]:
    """Each method's time and adjusted Rand index."""
    X, y = text(options, name=name)
    fitted = models(len(np.unique(y)), "cosine")
    del fitted["NBC, approximate"]
    for model in fitted.values():
        model.set_params(n_jobs=n_jobs)
    if evoc := peer("evoc"):
        fitted["evoc"] = evoc.EVoC().fit(X[:5_000])
    times = best_times([partial(model.fit, X) for model in fitted.values()])
    results = {
        method: (time, f"{adjusted_rand_score(y, model.labels_):.3f}")
        for (method, model), time in zip(fitted.items(), times, strict=True)
    }
    guided, known = fitted["GuidedEAC"], np.full(len(y), -1)

    def ask() -> None:
        asked = guided.suggest_points(30)
        known[asked] = y[asked]
        guided.recluster(partial_labels=known)

    return results | {"GuidedEAC, a round of 30 labels": (best_time(ask)[0], "")}


def estimators(options: Namespace) -> None:
    def rows() -> Iterator[Row]:
        for name in "clinc150", "stackoverflow":
            runs = [in_fresh_process(_whole_fits, options, name, n, threads=n)[0] for n in (1, 2)]
            for method, (time, score) in runs[0].items():
                row: Row = [name, method, score]
                for run in runs:
                    lead = f"{run['evoc'][0] / run[method][0]:.2f}×" if "evoc" in run else ""
                    row += [seconds(run[method][0]), lead]
                yield [*row, f"{time / runs[1][method][0]:.2f}×"]

    header = ["Data         ", "Method" + 25 * " ", "ARI", "One thread", "Lead over evoc"]
    header += ["Two threads", "Lead over evoc", "Gain"]
    print_table("Whole fits on text, with no answers", header, rows())


def ensembles(options: Namespace) -> None:
    def row(name: str) -> Row:
        X, y = embeddings(name, options.data, 5_000)
        cells: Row = [name]
        for ensemble in "graph", "kmeans":
            model = EAC(y.max() + 1, ensemble=ensemble, metric="cosine", random_state=0)
            time, labels = best_time(partial(model.fit_predict, X), 1)
            cells += [f"{adjusted_rand_score(y, labels):.3f}", seconds(time)]
        return cells

    header = ["Data", "Graph: ARI", "Time", "k-means: ARI", "Time"]
    print_table("The two ensembles on 5,000 rows", header, map(row, EMBEDDING_SETS[:3]))


def growth(options: Namespace) -> None:
    large, _ = fashion(options)
    small = large[: len(large) // 10]

    def rows() -> Iterator[Row]:
        for name, model in models(10, "cosine").items():
            few, many = best_times([partial(model.fit, small), partial(model.fit, large)], 2)
            yield [name, seconds(few), seconds(many), f"{many / few:.1f}×"]

    header = ["Method          ", f"{len(small):,} rows", f"{len(large):,} rows", "Ratio"]
    print_table("Ten times the images", header, rows())


def threads(options: Namespace) -> None:
    X, _ = text(options)
    calls: dict[str, Callable[..., object]] = {
        "graph, approximate": partial(neighbor_graph, X, K, exact=False),
        "graph, exact": partial(neighbor_graph, X, K, exact=True),
        "NBC, exact": lambda n_jobs: NBC(metric="cosine", n_jobs=n_jobs).fit(X),
    }

    def rows() -> Iterator[Row]:
        for name, call in calls.items():
            one, two = best_times([partial(call, n_jobs=1), partial(call, n_jobs=2)])
            yield [name, seconds(one), seconds(two), f"{one / two:.2f}×"]

    print_table("Two threads, on text", ["Work              ", "One", "Two", "Gain"], rows())


def _labelled_fit(options: Namespace, data: str, name: str) -> Row:
    X, y = text(options, None) if data == "clinc150" else fashion(options)
    metric, known = "cosine" if data == "clinc150" else "euclidean", some_labels(y)
    candidates = models(y.max() + 1, metric)
    candidates["CNBC, approximate"] = CNBC(metric=metric, index="approximate", assign_noise=True)
    tracemalloc.start()
    time, model = best_time(partial(candidates[name].fit, X, partial_labels=known), 1)
    held = tracemalloc.get_traced_memory()[1] / X.nbytes
    scored = (y >= 0) & (known < 0)
    scores = consistency_index, adjusted_rand_score
    found = [f"{score(y[scored], model.labels_[scored]):.3f}" for score in scores]
    return [data, name, *found, seconds(time), f"{held:.1f}×"]


def job(options: Namespace) -> None:
    """Scored on the unlabelled rows that have a class. Tracing the memory slows it a little."""

    def rows() -> Iterator[Row]:
        for data in "clinc150", "images":
            for name in "CNBC, approximate", "EAC, graph", "GuidedEAC":
                row, peak = in_fresh_process(_labelled_fit, options, data, name)
                yield [*row, f"{peak:.2f} GB"]

    header = ["Data", "Method           ", "Consistency", "ARI", "Time", "Peak over X", "Process"]
    print_table("All the rows, with a tenth labelled", header, rows())


PARTS = {part.__name__: part for part in (graph, nbc, estimators, ensembles, growth, threads, job)}
