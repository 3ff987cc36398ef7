"""NBC and C-NBC: the paper's Table 3, peers, threads and accuracy. Always ``n_neighbors=15``."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from datasets import (
    BUNDLED,
    OTHER_REAL_SETS,
    PAPER_SETS,
    SHAPE_SETS,
    Labelled,
    birch,
    load,
    some_labels,
    some_pairs,
)
from measure import best_time, best_times, peer, print_table, seconds
from numpy.typing import NDArray
from scipy.spatial import cKDTree
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors

from cnbc import CNBC, NBC, violations

Row = list[object]
Labels = NDArray[np.intp]

K = 15
MODES = ["cluster", "neighborhood"]
COUNTS = [2, 10, 50, 250]

# Table 3 of Lasek's paper, in milliseconds: NBC, then C-NBC with each of the COUNTS that it ran.
PAPER_TIMES = {
    "shapes": [3284, 3500, 4172, 6067, 6457],
    "iris": [67, 101, 105],
    "birch": [13385, 14132, 14969, 21360, 29931],
}


def shapes() -> Labelled:
    """Two moons and four blobs in 2,800 rows, standing in for the paper's hand-made set."""
    moons, moon = make_moons(1_400, noise=0.06, random_state=0)
    centres = [(-1, 2.5), (0.5, 2.2), (2, 2.5), (3.2, 0.8)]
    blobs, blob = make_blobs(1_400, centers=centres, cluster_std=0.3, random_state=0)
    return np.vstack([moons, blobs]), np.concatenate([moon, 2 + blob])


def pairs_of_each_kind(y: Labels, count: int) -> dict[str, Labels]:
    drawn = some_pairs(y, 4 * (count + 10) * len(np.unique(y)))
    assert min(map(len, drawn.values())) >= count
    return {kind: pairs[:count] for kind, pairs in drawn.items()}


def agreement(y: Labels, labels: Labels) -> float:
    """The adjusted Rand index on the rows that have a class, each noise row being a cluster."""
    singled = np.where(labels < 0, len(labels) + np.arange(len(labels)), labels)
    return adjusted_rand_score(y[y >= 0], singled[y >= 0])


def constrained_fit(model: CNBC, X: NDArray, **constraints: Any) -> Callable[[], object]:
    """The call to time, once it is seen to keep the constraints."""
    assert not any(map(len, violations(model.fit_predict(X, **constraints), **constraints)))
    return partial(model.fit, X, **constraints)


def table3(options: Namespace) -> None:
    sets = {
        "shapes": shapes(),
        "iris": load("iris", options.data),
        "birch": birch(options.data, 2_000 if options.quick else 10_000),
    }

    def rows() -> Iterator[Row]:
        for name, (X, y) in sets.items():
            title, (plain, *others) = f"{name}, {len(X):,} rows", PAPER_TIMES[name]
            yield [title, "the paper", "", seconds(plain / 1e3)] + [
                f"{others[i] / plain:.2f}×" if i < len(others) else "" for i in range(len(COUNTS))
            ]
            for index in "packed", "rtree":
                for defer in MODES:
                    model = CNBC(K, index=index, defer=defer)
                    calls = [partial(NBC(K, index=index).fit, X)]
                    calls += [constrained_fit(model, X, **pairs_of_each_kind(y, n)) for n in COUNTS]
                    plain, *others = best_times(calls, 1 if options.quick else 3)
                    ratios = [f"{time / plain:.2f}×" for time in others]
                    yield [title, index, defer, seconds(plain), *ratios]

    print_table(
        "Table 3 of the paper: C-NBC's time over NBC's, by constraints of each kind",
        ["Data              ", "Index", "defer       ", "NBC", *map(str, COUNTS)],
        rows(),
    )


def peers(options: Namespace) -> None:
    """The peers only find the neighbours."""
    quitefastmst = peer("quitefastmst")
    shrink = 10 if options.quick else 1
    real = "pendigits" if options.data else "digits"
    sets = {
        "birch": birch(options.data, 100_000 // shrink)[0],
        real: load(real, options.data)[0],
        "integer grid": np.indices((300, 300 // shrink), dtype=float).reshape(2, -1).T.copy(),
        "Gaussian": np.random.default_rng(0).normal(size=(20_000 // shrink, 64)),
    }

    def row(name: str) -> Row:
        X, model = sets[name], NBC(K)
        brute = NearestNeighbors(n_neighbors=K + 1, algorithm="brute")
        if X.shape[1] > 32:
            rival, search = "scikit-learn brute", lambda: brute.fit(X).kneighbors(X)[0]
        else:
            rival, search = "SciPy cKDTree", lambda: cKDTree(X).query(X, K + 1)[0]
        ours, theirs = best_times([partial(model.fit, X), search], 3)
        index = "rtree" if X.shape[1] == 2 else "brute" if X.shape[1] <= 32 else "packed"
        slow, other = best_time(partial(NBC(K, index=index).fit, X), 1)
        assert np.array_equal(model.ndf_, other.ndf_)
        assert np.array_equal(model.labels_, other.labels_)
        fast = None
        if quitefastmst and X.shape[1] <= 32:
            fast, _ = best_time(partial(quitefastmst.knn_euclid, X, K))

        def cell(time: float | None) -> str:
            return f"{seconds(time)} ({time / ours:.1f}×)" if time else ""

        title = f"{name}, {len(X):,} × {X.shape[1]}"
        return [title, seconds(ours), rival, cell(theirs), cell(fast), f"{index}: {cell(slow)}"]

    print_table(
        "A whole NBC.fit, against a neighbour search alone",
        [
            "Data                    ",
            "NBC.fit",
            "Peer              ",
            "Peer's time    ",
            "quitefastmst  ",
            "NBC on another index, once",
        ],
        map(row, sets),
    )


def overhead(options: Namespace) -> None:
    def row(n: int) -> Row:
        X, y = birch(options.data, n)
        pairs = pairs_of_each_kind(y, 250)
        calls = [constrained_fit(CNBC(K, defer=defer), X, **pairs) for defer in MODES]
        plain, *others = best_times([partial(NBC(K).fit, X), *calls], 7)
        return [f"{n:,}", seconds(plain), *(f"{seconds(t)} ({t / plain:.2f}×)" for t in others)]

    print_table(
        "CNBC.fit with 250 must-links and 250 cannot-links, on birch",
        ["Rows", "NBC.fit", *(f'defer="{defer}"' for defer in MODES)],
        map(row, [10_000] if options.quick else [10_000, 100_000]),
    )


def threads(options: Namespace) -> None:
    name = "letter" if options.data else "Gaussian"
    X = load(name, options.data)[0] if options.data else _gaussian(options.quick)
    models = [NBC(K, n_jobs=n_jobs) for n_jobs in (1, 2)]
    one, two = best_times([partial(model.fit, X) for model in models], 5)
    assert np.array_equal(models[0].labels_, models[1].labels_)
    print_table(
        "NBC.fit on threads",
        ["Data                 ", "One", "Two", "Gain"],
        [[f"{name}, {len(X):,} × {X.shape[1]}", seconds(one), seconds(two), f"{one / two:.2f}×"]],
    )


def _gaussian(quick: bool) -> NDArray[np.float64]:
    return np.random.default_rng(0).normal(size=(2_000 if quick else 20_000, 8))


def _score(model: CNBC, y: Labels, answers: int | str, n_seeds: int) -> float:
    """The mean agreement of a fitted model, under random true pairs or 10% labels."""
    known = np.flatnonzero(y >= 0)
    scores = []
    for seed in range(n_seeds):
        if isinstance(answers, str):
            constraints = {"partial_labels": some_labels(y, seed=seed)}
        else:
            constraints = {k: known[v] for k, v in some_pairs(y[known], answers, seed).items()}
        scores.append(agreement(y, model.recluster(**constraints).labels_))
    return float(np.mean(scores))


def accuracy(options: Namespace) -> None:
    """Accuracy against the number of constraints."""
    groups = {"shape": SHAPE_SETS, "real": PAPER_SETS + OTHER_REAL_SETS}
    budgets: list[int | str] = [0, 10, 50, 250, 1_000, "10% labels"]
    n_seeds = 1 if options.quick else 5

    def rows() -> Iterator[Row]:
        for group, names in (groups if options.data else {"bundled": list(BUNDLED)}).items():
            sets = (load(name, options.data) for name in names)
            fitted = [(CNBC(K).fit(X), y) for X, y in sets]
            for defer, assign in ("neighborhood", False), ("cluster", False), ("cluster", True):
                for model, _ in fitted:
                    model.set_params(defer=defer, assign_noise=assign)
                means = [np.mean([_score(*each, n, n_seeds) for each in fitted]) for n in budgets]
                yield [f"{len(names)} {group}", defer, assign, *(f"{mean:.2f}" for mean in means)]

    print_table(
        f"Mean adjusted Rand index by number of random true pairs ({n_seeds} draws)",
        ["Sets", "defer       ", "assign_noise", *map(str, budgets)],
        rows(),
    )


def gain(options: Namespace) -> None:
    """What 10% labels add on each set."""
    real = PAPER_SETS + OTHER_REAL_SETS if options.data else list(BUNDLED)
    n_seeds = 1 if options.quick else 5

    def scores(name: str) -> list[float]:
        X, y = load(name, options.data)
        model = CNBC(K).fit(X)
        plain = agreement(y, model.labels_)
        assigned = _score(model.set_params(assign_noise=True), y, 0, 1)
        return [plain, assigned, _score(model, y, "10% labels", n_seeds)]

    def rows() -> Iterator[Row]:
        table = {name: scores(name) for name in real}
        table[f"mean of {len(real)}"] = np.mean(list(table.values()), axis=0)
        if options.data:
            table |= {name: scores(name) for name in ("chameleon_t4_8k", "chameleon_t7_10k")}
        return ([name, *(f"{score:.2f}" for score in row)] for name, row in table.items())

    print_table(
        f"Adjusted Rand index without answers and with 10% labels ({n_seeds} draws)",
        ["Data            ", "NBC", "NBC, noise assigned", "CNBC, noise assigned"],
        rows(),
    )


PARTS = {part.__name__: part for part in (table3, peers, overhead, threads, accuracy, gain)}
