"""Data for the benchmarks, and true answers drawn from it."""

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn import datasets

Labelled = tuple[NDArray[np.float64], NDArray[np.intp]]

PAPER_SETS = "iris wine breast_cancer house_votes optdigits std_yeast log_yeast".split()
OTHER_REAL_SETS = "raw_yeast ecoli glass ionosphere seeds segment satimage pendigits letter".split()
SHAPE_SETS = "jain compound aggregation pathbased flame spiral".split()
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
