"""Does `GuidedEAC` ever fall far under a plain method, or under itself with less knowledge?

Each score is an adjusted Rand index times 100. A situation's floor is the best of the scores that
it should never be under, and a cliff is a mean more than 5 points under its floor.
"""

import warnings
from argparse import Namespace
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from datasets import BUNDLED, answer_pairs, embeddings, some_pairs
from measure import print_table
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.datasets import load_breast_cancer, make_blobs, make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score, euclidean_distances
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.preprocessing import StandardScaler, normalize

from eacc import GuidedEAC

Indices = NDArray[np.intp]

SITUATIONS = {
    "told": "the number of clusters",
    "pairs": "the number, and up to 300 random pairs",
    "half": "the number, and labels for a tenth of the rows of half of the classes",
    "sizes": "the number, and true bounds on the sizes",
    "auto": "nothing",
    "chosen": "up to 300 labels that the model asks for",
    "chosen sloppy": "the same, a quarter of them wrong",
    "all sloppy": "the number, and a label for every row, a quarter of them wrong",
    "uneven": "the number, labels for a third of one class, and two for each other",
    "corner": "the number, and up to 30 labels from one corner of one class",
    "one group": "the number, and up to 150 must-links within one class",
}
SETS = """banking77 clinc150 stackoverflow massive_intent@mpnet stackexchange@mpnet fashion pbmc
worm mushroom crx heart splice spambase led7digit pendigits segment satimage optdigits wine ecoli
aggregation pathbased flame d31""".split()
N_ROWS = 4000
N_ROUNDS = 10
WRONG_SHARE = 0.25
CLIFF = 5


def _topics() -> tuple[Any, Indices]:
    X, y = make_blobs(np.geomspace(300, 20, 20).astype(int), 256, cluster_std=18, random_state=0)
    return normalize(X), y


def _accounts() -> tuple[Any, Indices]:
    rng = np.random.default_rng(0)
    y = rng.integers(4, size=1500)
    table = pd.DataFrame({"spend": rng.lognormal(1.5 * y, 0.6), "age": rng.normal(40 + 8 * y, 8)})
    table["plan"] = pd.Categorical(np.where(rng.random(len(y)) < 0.8, y // 2, 2))
    table["branch"] = pd.Categorical(rng.integers(30, size=len(y)))
    return table, y


WITHOUT_DATA = {
    **{name: lambda load=load: load(return_X_y=True) for name, load in BUNDLED.items()},
    "diagnostic": lambda: load_breast_cancer(return_X_y=True),
    "moons": lambda: make_moons(1000, noise=0.08, random_state=0),
    "topics": _topics,
    "accounts": _accounts,
}


def set_names(folder: Path | None) -> list[str]:
    """`SETS` if the folder has them all, or else whatever it has."""
    if folder is None:
        return list(WITHOUT_DATA)
    files = [*folder.glob("*.csv.gz"), *folder.glob("*.npz")]
    found = sorted(file.name.removesuffix(".csv.gz").removesuffix(".npz") for file in files)
    return SETS if set(SETS) <= set(found) else found


def read(name: str, folder: Path | None, n_rows: int = N_ROWS) -> tuple[Any, Indices]:
    """Rows in random order, as a frame or, if they share a unit, as an array; and their classes."""
    if folder is None:
        X, y = WITHOUT_DATA[name]()
        X = X if X.shape[1] > 60 else pd.DataFrame(X)
    elif (folder / f"{name}.npz").exists():
        X, y = embeddings(name, folder, n_rows)
    else:
        X = pd.read_csv(folder / f"{name}.csv.gz")
        y = X.pop("label").to_numpy()
    rows = np.random.default_rng(0).permutation(np.flatnonzero(y >= 0))[:n_rows]
    X = X.iloc[rows].reset_index(drop=True) if isinstance(X, pd.DataFrame) else X[rows]
    return X, np.unique(y[rows], return_inverse=True)[1]


class Trial:
    """One set and one seed. The model is fitted once, and each situation reclusters it."""

    def __init__(self, name: str, folder: Path | None, seed: int, n_rows: int = N_ROWS) -> None:
        self.X, self.y = read(name, folder, n_rows)
        self.seed, self.n_classes = seed, int(self.y.max()) + 1
        self.budget = int(np.clip(len(self.y) // 10, 20, 300))
        self._scores: dict[str, float] = {}

    @cached_property
    def model(self) -> GuidedEAC:
        return GuidedEAC(self.n_classes, random_state=self.seed).fit(self.X)

    @cached_property
    def plain(self) -> NDArray[np.float64]:
        """The rows for the plain methods, of variance 1 in all. A frame's numbers are z-scores."""
        X = self.X
        if isinstance(X, pd.DataFrame):
            blocks = [
                StandardScaler().fit_transform(column.to_numpy()[:, None])
                if pd.api.types.is_numeric_dtype(column)
                else pd.get_dummies(column)
                for _, column in X.items()
            ]
            X = np.hstack(blocks, dtype=float)
        X = X - X.mean(axis=0)
        return X * np.sqrt(len(X)) / np.linalg.norm(X)

    def rng(self, stream: int) -> np.random.Generator:
        """A draw does not depend on which others were made before it."""
        return np.random.default_rng([self.seed, 1 + stream])

    def answers(self, wrong_share: float, answerer: int = 0) -> Indices:
        """A label for every row. A wrong one is among the three other classes that lie nearest."""
        rng, means = self.rng(10 + answerer), pd.DataFrame(self.plain).groupby(self.y).mean()
        distances = euclidean_distances(self.plain, means.to_numpy())
        np.put_along_axis(distances, self.y[:, None], np.inf, axis=1)
        rivals = np.argsort(distances)[:, : min(3, self.n_classes - 1)]
        slips = rng.permuted(rivals, axis=1)[:, 0]
        return np.where(rng.permutation(len(slips)) < wrong_share * len(slips), slips, self.y)

    def some(self, labels: Indices, count: int, stream: int = 0) -> Indices:
        """The labels of ``count`` random rows, and -1 for the others."""
        return np.where(self.rng(stream).permutation(len(labels)) < count, labels, -1)

    def recluster(self, known: Indices | None = None, **given: Any) -> GuidedEAC:
        """The model under just these answers and parameters, and else the true number."""
        fresh = GuidedEAC(self.n_classes, random_state=self.seed).get_params()
        self.model.set_params(**{key: given.pop(key, value) for key, value in fresh.items()})
        if known is not None:  # as text, since 1 beside -1 could be two classes
            given["partial_labels"] = np.where(known < 0, None, np.char.mod("class %d", known))
        with warnings.catch_warnings(action="ignore"):
            return self.model.recluster(**given)

    def ask(self, answers: Indices) -> Indices:
        """Answer the model's own questions in rounds, under "auto". Returns the labels given."""
        known, model = np.full(len(answers), -1), self.recluster(n_clusters="auto")
        for count in np.diff(np.linspace(0, self.budget, N_ROUNDS + 1, dtype=int)):
            rows = model.suggest_points(int(count))
            known[rows] = answers[rows]
            model = self.recluster(known, n_clusters="auto")
        return known

    def score(self, situation: str) -> float:
        if situation not in self._scores:
            self._teach(situation)
            self._scores[situation] = self._agreement(self.model.labels_)
        return self._scores[situation]

    def floor(self, situation: str) -> float:
        match situation:
            case "told":
                return self._kmeans
            case "auto":  # k-means is told the number
                return 0.75 * self._kmeans
            case "half":
                return max(self.score("told"), self._seeded_kmeans(self._half_known()))
            case "chosen":
                return max(self.score("told"), self._regression(self.some(self.y, self.budget)))
            case "chosen sloppy":
                known = self.some(self.answers(WRONG_SHARE), self.budget)
                return max(self.score("auto"), self._regression(known))
            case "all sloppy":
                return max(self.score("told"), self._regression(self.answers(WRONG_SHARE)))
        return self.score("told")

    def classifier(self, known: Indices) -> LogisticRegression:
        """Logistic regression on the labelled rows, its penalty chosen on held-out ones."""
        folds = KFold(2, shuffle=True, random_state=self.seed)
        search = GridSearchCV(LogisticRegression(max_iter=60), {"C": [1, 10, 100]}, cv=folds)
        with warnings.catch_warnings(action="ignore"):
            return search.fit(self.plain[known >= 0], known[known >= 0]).best_estimator_

    def _teach(self, situation: str) -> None:
        match situation:
            case "told":
                self.recluster()
            case "pairs":
                self.recluster(**some_pairs(self.y, self.budget, self.seed))
            case "half":
                self.recluster(self._half_known())
            case "sizes":
                sizes = np.bincount(self.y)
                least, most = max(sizes.min() * 9 // 10, 1), sizes.max() * 11 // 10 + 1
                self.recluster(min_cluster_size=int(least), max_cluster_size=int(most))
            case "auto":
                self.recluster(n_clusters="auto")
            case "chosen":
                self.ask(self.y)
            case "chosen sloppy":
                self.ask(self.answers(WRONG_SHARE))
            case "chosen pairs":  # which has no floor, and serves the ablation
                model, pairs = self.recluster(), np.empty((0, 2), np.intp)
                for _ in range(N_ROUNDS // 2):
                    pairs = np.r_[pairs, model.suggest_pairs(2 * self.budget // N_ROUNDS)]
                    model = self.recluster(**answer_pairs(self.y, pairs))
            case "all sloppy":
                self.recluster(self.answers(WRONG_SHARE))
            case "uneven":
                known, rows = np.full(len(self.y), -1), self.rng(3).permutation(len(self.y))
                firsts = pd.Series(rows).groupby(self.y[rows]).head(2)
                rows = np.r_[firsts, self._one_class()[::3]]
                known[rows] = self.y[rows]
                self.recluster(known)
            case "corner":
                known, rows = np.full(len(self.y), -1), self._one_class()
                by_distance = np.argsort(
                    euclidean_distances(self.plain[rows[:1]], self.plain[rows])[0]
                )
                known[rows[by_distance[: min(30, len(rows) // 3 + 1)]]] = 0
                self.recluster(known)
            case "one group":
                rows = self._one_class()[: self.budget]
                self.recluster(must_link=rows[: len(rows) // 2 * 2].reshape(-1, 2))
            case _:
                raise ValueError(f"{situation!r} is not one of {list(SITUATIONS)}.")

    def _one_class(self) -> Indices:
        """The rows of a random row's class, shuffled."""
        rng = self.rng(4)
        return rng.permutation(np.flatnonzero(self.y == rng.choice(self.y)))

    def _half_known(self) -> Indices:
        in_half = self.rng(1).permutation(self.n_classes)[self.y] < self.n_classes / 2
        known = np.full(len(self.y), -1)
        known[in_half] = self.some(self.y[in_half], max(in_half.sum() // 10, 2))
        return known

    def _agreement(self, labels: Indices) -> float:
        return 100 * adjusted_rand_score(self.y, labels)

    @cached_property
    def _kmeans(self) -> float:
        kmeans = KMeans(self.n_classes, n_init=3, random_state=self.seed)
        return self._agreement(kmeans.fit_predict(self.plain))

    def _seeded_kmeans(self, known: Indices) -> float:
        """From the means of the known classes, with greedy k-means++ for the other centres."""
        X, rng = self.plain, self.rng(2)
        centres = list(pd.DataFrame(X[known >= 0]).groupby(known[known >= 0]).mean().to_numpy())
        costs = euclidean_distances(centres, X, squared=True).min(axis=0).astype(float)
        for _ in range(self.n_classes - len(centres)):
            candidates = X[rng.choice(len(X), 10, p=costs / costs.sum())]
            outcomes = np.minimum(costs, euclidean_distances(candidates, X, squared=True))
            best = outcomes.sum(axis=1).argmin()
            centres, costs = [*centres, candidates[best]], outcomes[best]
        return self._agreement(KMeans(self.n_classes, init=np.array(centres)).fit_predict(X))

    def _regression(self, known: Indices) -> float:
        return self._agreement(self.classifier(known).predict(self.plain))


def scores(
    name: str, folder: Path | None, seed: int, situations: Sequence[str] = tuple(SITUATIONS)
) -> list[float]:
    """Our score in each situation, from one fit and with no plain method run."""
    return list(map(Trial(name, folder, seed).score, situations))


def trials(name: str, options: Namespace, n_seeds: int = 3) -> Iterator[Trial]:
    if options.quick:
        return iter([Trial(name, options.data, 0, n_rows=500)])
    return (Trial(name, options.data, seed) for seed in range(n_seeds))


def situations(options: Namespace) -> None:
    names = set_names(options.data)
    ours, floors = np.zeros((2, len(names), len(SITUATIONS)))

    def rows() -> Iterator[list[str]]:
        for k, name in enumerate(names):
            runs = [[(t.score(s), t.floor(s)) for s in SITUATIONS] for t in trials(name, options)]
            ours[k], floors[k] = np.mean(runs, axis=0).T
            yield [name, *map(_cell, ours[k], floors[k])]
        margins = ours - floors
        yield ["Mean", *map("{:.1f} ({:.1f})".format, ours.mean(axis=0), floors.mean(axis=0))]
        yield ["Cliffs", *map(str, (margins < -CLIFF).sum(axis=0))]
        yield ["Least margin", *map("{:+.1f}".format, margins.min(axis=0))]
        yield ["Its set", *(names[k] for k in margins.argmin(axis=0))]

    header = ["Set".ljust(20), *SITUATIONS]
    print_table("Adjusted Rand index times 100 (and its floor); ! marks a cliff", header, rows())
    print("\nThe user gives:", *(f"- {s}: {given}" for s, given in SITUATIONS.items()), sep="\n")


def _cell(score: float, floor: float) -> str:
    return f"{score:.0f} ({floor:.0f})" + "!" * bool(score < floor - CLIFF)


PARTS = {"situations": situations}
