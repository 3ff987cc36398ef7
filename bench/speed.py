"""EAC and `eacc.linkage` beside their peers: one thread each, best of three, whole calls."""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from datasets import Labelled, birch, load, nine_blobs, some_labels, some_pairs
from measure import best_time, best_times, in_fresh_process, peer, print_table, seconds
from numpy.typing import NDArray
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from eacc import EAC, consistency_index, cut, linkage, violations

Row = list[object]
Floats = NDArray[np.float64]


def data_set(name: str, folder: Path | None, quick: bool) -> Labelled:
    if name == "birch1":
        return birch(folder, 10_000 if quick else 100_000)
    if name == "Gaussian":
        X = np.random.default_rng(0).normal(size=(2_000 if quick else 10_000, 64))
        return X, (X[:, 0] > 0).astype(np.intp)
    return load(name, folder)


def describe(name: str, X: Floats) -> str:
    return f"{name}, {X.shape[0]:,} × {X.shape[1]}"


def inertia(X: Floats, labels: NDArray[np.intp]) -> float:
    """The summed squared distance of the rows to their clusters' means."""
    sums = np.array([np.bincount(labels, column) for column in X.T])
    return float((X**2).sum() - (sums**2 / np.maximum(np.bincount(labels), 1)).sum())


def fit(options: Namespace) -> None:
    """The peers only make the partitions. They run a few, spread over the range of k."""
    faiss = peer("faiss")
    if faiss:
        faiss.cvar.distance_compute_blas_threshold = 1

    def scikit_learn_runs(X: Floats, ks: list[int]) -> list[float]:
        return [KMeans(k, init="random", n_init=1, random_state=k).fit(X).inertia_ for k in ks]

    def faiss_runs(X: Floats, ks: list[int]) -> None:
        assert faiss
        for k in ks:
            faiss.Kmeans(X.shape[1], k, min_points_per_centroid=1).train(X.astype(np.float32))

    def row(name: str) -> Row:
        X, y = data_set(name, options.data, options.quick)
        model = EAC(len(np.unique(y)), ensemble="kmeans", random_state=0)
        ours, _ = best_time(partial(model.fit, X))
        by_k = sorted(model.partitions_.T, key=lambda labels: len(np.unique(labels)))
        n_runs = 20 if len(X) < 5_000 else 4 if len(X) < 50_000 else 1
        sample = by_k[100 // n_runs :: 200 // n_runs]
        ks = [len(np.unique(labels)) for labels in sample]
        repeats = 3 if n_runs > 1 else 1
        theirs, inertias = best_time(partial(scikit_learn_runs, X, ks), repeats)
        quality = sum(inertia(X, labels) for labels in sample) / sum(inertias)
        assert quality < 1.1, f"our partitions of {name} are worse than scikit-learn's"
        theirs *= 200 / n_runs
        other = best_time(partial(faiss_runs, X, ks))[0] * 200 / n_runs if faiss else None
        return [
            describe(name, X),
            seconds(ours),
            f"{seconds(theirs)} ({theirs / ours:,.1f}×)",
            f"{seconds(other)} ({other / ours:,.1f}×)" if other else "",
            n_runs,
            f"{quality:.3f}",
        ]

    real = ["optdigits", "pendigits", "letter"] if options.data else ["digits"]
    print_table(
        "A whole EAC.fit, against 200 k-means runs alone",
        [
            "Data                  ",
            "EAC.fit",
            "scikit-learn KMeans",
            "faiss Kmeans       ",
            "Peer runs, scaled to 200",
            "Our inertia / scikit-learn's",
        ],
        map(row, [*real, "birch1", "Gaussian"]),
    )


def _fit_with_labels(name: str, folder: Path | None, quick: bool) -> Row:
    X, y = data_set(name, folder, quick)
    model = EAC(len(np.unique(y)), ensemble="kmeans", random_state=0)
    time, _ = best_time(partial(model.fit, X, partial_labels=some_labels(y)))
    labelled, free = model.labels_, model.recluster().labels_
    scores = [
        f"{score(y, free):.3f} → {score(y, labelled):.3f}"
        for score in (consistency_index, adjusted_rand_score)
    ]
    return [describe(name, X), *scores, seconds(time)]


def labels(options: Namespace) -> None:
    real = ["optdigits", "pendigits"] if options.data else ["digits"]
    runs = (
        in_fresh_process(_fit_with_labels, name, options.data, options.quick)
        for name in [*real, "birch1"]
    )
    print_table(
        "EAC with no labels → with 10%",
        [
            "Data                  ",
            "Consistency index",
            "Adjusted Rand index",
            "Fit",
            "Peak memory",
        ],
        ([*row, f"{peak:.2f} GB"] for row, peak in runs),
    )


def recluster(options: Namespace) -> None:
    if not (fastcluster := peer("fastcluster")):
        return
    X, y = nine_blobs(4_000 if options.quick else 20_000)
    model = EAC(9, random_state=0).fit(X)
    distances = squareform(model.coassociation().astype(np.float32).toarray(), checks=False)
    distances = 1 - distances.astype(np.float64)
    theirs, Z = best_time(partial(fastcluster.linkage, distances, "average"))
    agreement = adjusted_rand_score(cut(Z, 100), cut(model.linkage_matrix_, 100))
    assert agreement > 0.5, "the two dendrograms differ by more than their ties explain"
    ours, _ = best_time(partial(model.recluster, **some_pairs(y, len(y) // 10)))
    print_table(
        "EAC.recluster with n/10 pairs, against unconstrained average link on the dense matrix",
        ["Rows", "recluster", "fastcluster", "Ratio"],
        [[f"{len(y):,}", seconds(ours), seconds(theirs), f"{theirs / ours:.0f}×"]],
    )


def against_the_queue(n: int) -> Floats:
    """Distances on which half of the rows lose their nearest neighbour at every merge.

    The later rows form pairs that merge at heights 1, 2, 3 and so on. All earlier rows are half a
    step further from one row of each pair, and far from the other.
    """
    square = np.random.default_rng(0).uniform(10 * n, 11 * n, size=(n, n))
    firsts = np.arange(n // 2, n - 1, 2)
    heights = np.arange(1, len(firsts) + 1)
    square[firsts, firsts + 1] = heights
    square[: n // 2, firsts] = heights + 0.5
    return squareform(square, checks=False)


def dense(options: Namespace) -> None:
    if not (fastcluster := peer("fastcluster")):
        return

    def rows(name: str, distances: Floats, method: str, **cases: dict[str, Any]) -> Iterator[Row]:
        rival = partial(fastcluster.linkage, distances, method)
        np.testing.assert_allclose(linkage(distances, method)[:, 2], rival()[:, 2], rtol=1e-9)
        calls = [partial(linkage, distances, method, **given) for given in cases.values()]
        theirs, *times = best_times([rival, *calls])
        for (case, constraints), call, ours in zip(cases.items(), calls, times, strict=True):
            Z = call()
            if method != "average":
                assert not any(map(len, violations(cut(Z, 100), **constraints)))
            title = [f"{name}, {len(Z) + 1:,}", method, case.replace("_", "-")]
            yield [*title, seconds(ours), seconds(theirs), f"{theirs / ours:.1f}×"]

    def table() -> Iterator[Row]:
        for n in [2_000] if options.quick else [5_000, 20_000]:
            rng = np.random.default_rng(0)
            y = rng.integers(10, size=n)
            distances = pdist(2 * rng.normal(size=(10, 10))[y] + rng.normal(size=(n, 10)))
            pairs = some_pairs(y, n // 10)
            apart = {"cannot_link": pairs["cannot_link"]}
            yield from rows("blobs", distances, "average", pairs=pairs)
            yield from rows("blobs", distances, "complete", cannot_links=apart, pairs=pairs)
            yield from rows("blobs", distances, "single", pairs=pairs)
        distances = against_the_queue(1_000 if options.quick else 4_000)
        for method in "average", "complete":
            yield from rows("worst case", distances, method, none={})

    print_table(
        "eacc.linkage on condensed distances with n/10 pairs, against fastcluster with none",
        ["Data, rows       ", "Method", "Constraints ", "eacc.linkage", "fastcluster", "Ratio"],
        table(),
    )


PARTS = {"fit": fit, "labels": labels, "recluster": recluster, "dense": dense}
