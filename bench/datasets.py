"""Data for the benchmarks, and true answers drawn from it."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import datasets

Labelled = tuple[NDArray[Any], NDArray[np.intp]]

PAPER_SETS = "iris wine breast_cancer house_votes optdigits std_yeast log_yeast".split()
OTHER_REAL_SETS = "raw_yeast ecoli glass ionosphere seeds segment satimage pendigits letter".split()
SHAPE_SETS = "jain compound aggregation pathbased flame spiral".split()
LARGE_SETS = ["satimage", "pendigits", "letter"]
EMBEDDING_SETS = ["banking77", "clinc150", "fashion", "banking77, unequal", "clinc150, unequal"]
BUNDLED = {"iris": datasets.load_iris, "wine": datasets.load_wine, "digits": datasets.load_digits}


def load(name: str, folder: Path | None) -> Labelled:
    """Features and labels from ``folder/name.csv.gz``, or with no folder from scikit-learn."""
    if folder is None:
        return BUNDLED[name](return_X_y=True)
    table = np.loadtxt(folder / f"{name}.csv.gz", delimiter=",", skiprows=1)
    return np.ascontiguousarray(table[:, :-1]), table[:, -1].astype(np.intp)


def birch(folder: Path | None, n: int = 100_000) -> Labelled:
    """``n`` shuffled rows of birch1, or with no folder of its pattern: blobs on a 10 × 10 grid."""
    if folder is None:
        return _grid_of_blobs(n, side=10, spacing=4.0)
    X, y = load("birch1", folder)
    rows = np.random.default_rng(0).permutation(len(X))[:n]
    return X[rows], y[rows]


def nine_blobs(n: int) -> Labelled:
    """Nine overlapping unit Gaussians in 2-D, five apart on a grid, in random row order."""
    return _grid_of_blobs(n, side=3, spacing=5.0)


def _grid_of_blobs(n: int, side: int, spacing: float) -> Labelled:
    rng = np.random.default_rng(0)
    y = rng.integers(side * side, size=n)
    return spacing * np.column_stack(np.divmod(y, side)) + rng.normal(size=(n, 2)), y


def some_labels(y: NDArray[np.intp], share: float = 0.1, seed: int = 0) -> NDArray[np.intp]:
    """``partial_labels`` that reveal a random share of the rows."""
    known = np.full(len(y), -1)
    rows = np.random.default_rng(seed).choice(len(y), math.ceil(share * len(y)), replace=False)
    known[rows] = y[rows]
    return known


def answer_pairs(y: NDArray[np.intp], pairs: NDArray[np.intp]) -> dict[str, NDArray[np.intp]]:
    """The true ``must_link`` and ``cannot_link`` among the pairs."""
    same = y[pairs[:, 0]] == y[pairs[:, 1]]
    return {"must_link": pairs[same], "cannot_link": pairs[~same]}


def some_pairs(y: NDArray[np.intp], count: int, seed: int = 0) -> dict[str, NDArray[np.intp]]:
    """True answers to ``count`` random pairs of different rows."""
    rng = np.random.default_rng(seed)
    first = rng.integers(len(y), size=count)
    second = (first + rng.integers(1, len(y), size=count)) % len(y)
    return answer_pairs(y, np.column_stack([first, second]))


def embeddings(name: str, folder: Path, n_rows: int | None = 6000) -> Labelled:
    """The first rows of ``folder/name.npz`` that have a class, as float32.

    ``"NAME, unequal"`` keeps from 150 rows of the largest class down to 5 of the smallest.
    """
    stem, _, unequal = name.partition(", ")
    with np.load(folder / f"{stem}.npz") as file:
        X, y = file["X"], file["y"].astype(np.intp)
    rows = np.flatnonzero(y >= 0)[:n_rows]
    if unequal:
        n_classes, ranked = y.max() + 1, np.random.default_rng(0).permutation(y.max() + 1)
        sizes = np.ceil(150 * (1 + np.arange(n_classes) / (1 + n_classes / 15)) ** -1.3).astype(int)
        kept = [np.flatnonzero(y == c)[:size] for c, size in zip(ranked, sizes, strict=True)]
        rows = np.sort(np.concatenate(kept))
    return X[rows].astype(np.float32), y[rows]
