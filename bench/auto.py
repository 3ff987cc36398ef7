"""The number of clusters: the first guess beside its peers, and how it follows answers."""

import math
import time
import warnings
from argparse import Namespace
from collections.abc import Iterator

import numpy as np
from auto_peers import best_score, installed_peers
from datasets import BUNDLED, Labelled, answer_pairs, birch, load, nine_blobs, some_labels
from measure import best_times, in_fresh_process, print_table, seconds
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.datasets import load_wine, make_blobs
from sklearn.metrics import adjusted_rand_score as rand_index
from sklearn.preprocessing import scale

from eacc import EAC, GuidedEAC, stability

FAMILIES = {
    "shapes": "aggregation jain pathbased chameleon_t4_8k compound flame spiral d31".split(),
    "tables": "iris breast_cancer optdigits segment wine ecoli pendigits satimage".split(),
    "embeddings": "banking77 clinc150 fashion".split(),
}
HELD_OUT = {name for names in FAMILIES.values() for name in names[1::2]}


def guess(options: Namespace) -> None:
    """No answers."""

    def score(X: NDArray, y: NDArray, seed: int) -> list[float]:
        model = GuidedEAC("auto", random_state=seed).fit(X)
        figures = [model.n_clusters_, rand_index(y, model.labels_)]
        told = model.set_params(n_clusters=y.max() + 1).recluster().labels_
        plain = _plain("auto", X, seed).fit_predict(X)
        return [*figures, rand_index(y, told), plain.max() + 1, rand_index(y, plain)]

    _by_set("No answers", ["#found", "auto", "told", "#EAC found", "EAC auto"], score, options)


def peers(options: Namespace) -> None:
    methods = installed_peers()

    def score(X: NDArray, y: NDArray, seed: int) -> list[float]:
        return [best_score(method, X, y, not _is_wide(X)) for method in methods.values()]

    _by_set("Peers with no answers, one seed", list(methods), score, options, n_seeds=1)


def labels(options: Namespace) -> None:
    """Labels for 2% of the rows, from half of the classes; and for 10%, from all."""

    def score(X: NDArray, y: NDArray, seed: int) -> list[float]:
        model = GuidedEAC("auto", random_state=seed)
        few = model.fit(X, partial_labels=_labels_of_half(y, seed)).n_clusters_
        known = some_labels(y, 0.1, seed)
        model.recluster(partial_labels=known)
        figures = [few, 0.5 <= few / (y.max() + 1) <= 2, model.n_clusters_]
        figures.append(rand_index(y, model.labels_))
        model.set_params(n_clusters=y.max() + 1).recluster(partial_labels=known)
        return [*figures, rand_index(y, model.labels_)]

    header = ["#2%: found", "within 2×", "#10%: found", "auto", "told"]
    _by_set("Random labels", header, score, options)


def questions(options: Namespace) -> None:
    """Five rounds of the model's own questions, about 2% of the rows and at least 15."""

    def score(X: NDArray, y: NDArray, seed: int) -> list[float]:
        model, known = GuidedEAC("auto", random_state=seed).fit(X), np.full(len(y), -1)
        size, pairs = max(3, len(y) // 250), np.empty((0, 2), dtype=np.intp)
        for _ in range(5):
            rows = model.suggest_points(size)
            known[rows] = y[rows]
            model.recluster(partial_labels=known)
        figures = [model.n_clusters_, rand_index(y, model.labels_)]
        model.recluster()
        for _ in range(5):
            pairs = np.concatenate([pairs, model.suggest_pairs(size)])
            model.recluster(**answer_pairs(y, pairs))
        return [*figures, model.n_clusters_, rand_index(y, model.labels_)]

    header = ["#labels: found", "auto", "#pairs: found", "auto"]
    _by_set("Chosen questions, one seed", header, score, options, n_seeds=1)


def granularity(options: Namespace) -> None:
    """The same rows, labelled finely and coarsely."""
    if options.data is None:
        return
    X, intents = _read("clinc150", options)
    domains = _read("clinc150", options, column="domain")[1]
    models = [GuidedEAC("auto", random_state=seed).fit(X) for seed in _seeds(options)]

    def found(y: NDArray, share: float) -> str:
        return _listed(
            model.recluster(partial_labels=some_labels(y, share, seed)).n_clusters_
            for seed, model in enumerate(models)
        )

    rows = ([f"{share:.0%}", found(intents, share), found(domains, share)] for share in (0.02, 0.1))
    print_table("clinc150", ["labelled", "by 150 intents", "by 10 domains"], rows)


def chance(options: Namespace) -> None:
    """How often rows with no structure give one cluster."""
    n_draws = 2 if options.quick else 10

    def ones(draw: str, shape: tuple[int, int], make) -> str:
        data = (getattr(np.random.default_rng(seed), draw)(shape) for seed in range(n_draws))
        return f"{sum(make('auto', random_state=0).fit(X).n_clusters_ == 1 for X in data)}"

    shapes = [(200, 2), (500, 2), (2000, 2), (1000, 10), (500, 1)]
    rows = (
        [
            *shape,
            *(
                ones(draw, shape, make)
                for make in (GuidedEAC, EAC)
                for draw in ("random", "standard_normal")
            ),
        ]
        for shape in shapes
    )
    header = ["rows", "features", "uniform", "Gaussian", "EAC: uniform", "EAC: Gaussian"]
    print_table(f"Draws out of {n_draws} that give one cluster", header, rows)


def growth(options: Namespace) -> None:
    """The number found as the rows grow eightfold."""
    sets = {"nine blobs": nine_blobs(8000)}
    if options.data:
        names = "chameleon_t7_10k pendigits satimage letter banking77 clinc150 fashion".split()
        sets |= {name: _read(name, options, most=12_000) for name in names}

    def row(name: str, X: NDArray, y: NDArray) -> list[object]:
        found = (GuidedEAC("auto", random_state=0).fit(part).n_clusters_ for part in (X[::8], X))
        return [name, y.max() + 1, f"{len(X):,}", *found]

    header = ["set", "classes", "rows", "an eighth", "all"]
    print_table("More rows", header, (row(name, *data) for name, data in sets.items()))


def cost(options: Namespace) -> None:
    """The time of a fit, beside one that is given the number found."""
    sets = {"birch": birch(options.data, 20_000)[0]}
    if options.data:
        sets |= {name: _read(name, options)[0] for name in ("pendigits", "banking77")}

    def row(name: str, X: NDArray, make) -> list[object]:
        models = [make(n_clusters) for n_clusters in ("auto", make("auto").fit(X).n_clusters_)]
        auto, given = best_times([lambda model=model: model.fit(X) for model in models], 2)
        cells = seconds(auto), seconds(given), f"{auto / given:.2f}"
        return [name, f"{len(X):,}", type(models[0]).__name__, *cells]

    rows = (
        row(name, X, make)
        for name, X in sets.items()
        for make in (lambda k: GuidedEAC(k, random_state=0), lambda k, X=X: _plain(k, X, 0))
    )
    print_table("Cost", ["set", "rows", "estimator", "auto", "given", "ratio"], rows)


def resampling(options: Namespace) -> None:
    """`stability` with k-means."""
    n_rows = 10_000 if options.quick else 100_000
    cases = [
        ("four blobs", _four_blobs(400), range(2, 9)),
        ("wine, standardised", scale(load_wine().data), range(2, 9)),
        ("four blobs", _four_blobs(n_rows), range(3, 6)),
    ]

    def row(name: str, X: NDArray, numbers: range) -> list[object]:
        (best, elapsed), peak = in_fresh_process(_most_stable, X, numbers)
        tried = f"{numbers[0]} to {numbers[-1]}"
        return [name, f"{len(X):,}", tried, best, seconds(elapsed), f"{peak:.2f} GB"]

    header = ["set", "rows", "tried", "best", "time", "peak memory"]
    print_table("Stability over 100 resamples", header, (row(*case) for case in cases))


def _most_stable(X: NDArray, numbers: range) -> tuple[int, float]:
    start = time.perf_counter()
    return stability(
        KMeans(), X, numbers, random_state=0
    ).best_n_clusters, time.perf_counter() - start


def _four_blobs(n_rows: int) -> NDArray:
    return make_blobs(n_rows, centers=[[0, 0], [0, 10], [10, 0], [10, 10]], random_state=0)[0]


def _by_set(title: str, header: list[str], score, options: Namespace, n_seeds: int = 3) -> None:
    """A row for each set and means for each family. Columns marked # list counts, one a seed."""
    counts = [name.startswith("#") for name in header]
    families = FAMILIES if options.data else {"tables": list(BUNDLED)}

    def cells(runs: NDArray, listed: bool) -> Iterator[str]:
        for column, count in zip(runs.T, counts, strict=True):
            yield (_listed(column) if listed else "") if count else f"{column.mean():.3f}"

    def rows() -> Iterator[list[object]]:
        for family, names in families.items():
            runs = {}
            for name in names[: 2 if options.quick else None]:
                X, y = _read(name, options)
                with warnings.catch_warnings(action="ignore"):
                    runs[name] = np.array([score(X, y, seed) for seed in _seeds(options)[:n_seeds]])
                yield [name + "*" * (name in HELD_OUT), y.max() + 1, *cells(runs[name], True)]
            for label, among in (family, set(runs)), (f"{family}*", HELD_OUT & set(runs)):
                if among:
                    yield [
                        f"mean of {label}",
                        "",
                        *cells(np.vstack([runs[n] for n in among]), False),
                    ]

    header = ["set", "classes", *(name.lstrip("#") for name in header)]
    print_table(f"{title}: adjusted Rand index; * was held out from tuning", header, rows())


def _read(name: str, options: Namespace, most: int | None = None, column: str = "y") -> Labelled:
    """Rows that have a class: the first 4,000 embeddings, or a random 3,000 of anything else."""
    if name in FAMILIES["embeddings"]:
        file = np.load(options.data / f"{name}.npz")
        rows = np.flatnonzero(file["y"] >= 0)[: most or 4000]
        return file["X"][rows].astype(np.float32), file[column][rows].astype(np.intp)
    X, y = load(name, options.data)
    rows = np.flatnonzero(y >= 0)
    if most or len(rows) > 3000:
        rows = np.random.default_rng(0).permutation(rows)[: most or 3000]
    return X[rows], y[rows]


def _labels_of_half(y: NDArray, seed: int) -> NDArray:
    random = np.random.default_rng(seed)
    classes = random.permutation(y.max() + 1)[: math.ceil((y.max() + 1) / 2)]
    rows = random.permutation(np.flatnonzero(np.isin(y, classes)))[: math.ceil(0.02 * len(y))]
    return np.where(np.isin(np.arange(len(y)), rows), y, -1)


def _plain(n_clusters: int | str, X: NDArray, seed: int) -> EAC:
    return EAC(n_clusters, ensemble="graph" if _is_wide(X) else "kmeans", random_state=seed)


def _is_wide(X: NDArray) -> bool:
    return X.shape[1] > 100


def _seeds(options: Namespace) -> range:
    return range(1 if options.quick else 3)


def _listed(counts) -> str:
    return ", ".join(str(int(count)) for count in counts)


PARTS = {
    part.__name__: part
    for part in (guess, peers, labels, questions, granularity, chance, growth, cost, resampling)
}
