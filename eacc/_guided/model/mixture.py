"""The plain methods: k-means, and Gaussians with one covariance, which learn a metric."""

import numpy as np
from scipy import linalg
from sklearn.cluster import kmeans_plusplus

from eacc._core.types import Indices
from eacc._guided import settings
from eacc._guided.arithmetic import (
    N_SAMPLED,
    Table,
    centres,
    divide,
    indicator,
    sample,
    softmax,
    squared_distances,
)

_SAMPLED_PER_CLUSTER = 40
_N_STEPS = 10
_TINY = 1e-6  # stands in for the size of an empty cluster, and the variance of identical rows


class Gaussians:
    """Fits them to a sample of the points. All have one prior, so that none swallows the rest."""

    def __init__(self, points: Table, weights: Table, width: int) -> None:
        self.sampled = sample(max(N_SAMPLED, _SAMPLED_PER_CLUSTER * width), len(points))
        self._weights, some = weights[self.sampled], points[self.sampled]
        self._weighted = some.T * self._weights
        self._scatter = (self._weighted @ some).astype(np.float64)

    def fit(self, memberships: Table, shrinkage: float) -> tuple[Table, Table]:
        """The slopes and offsets of the log-odds, from the sampled points' memberships."""
        sizes = self._weights @ memberships + np.float64(_TINY)
        means = self._weighted @ memberships / sizes
        covariance = (self._scatter - means * sizes @ means.T) / sizes.sum()
        floor = shrinkage * abs(covariance.trace()) / len(covariance) + _TINY
        covariance += floor * np.eye(len(covariance))
        slopes = linalg.solve(covariance, means, assume_a="pos", check_finite=False)
        return slopes.astype(np.float32), (means * slopes).sum(axis=0).astype(np.float32) / -2


def refine(points: Table, weights: Table, start: Table) -> Table:
    """Improve memberships by expectation-maximisation."""
    gaussians, shrinkage = Gaussians(points, weights, start.shape[1]), settings.SHRINKAGE[0]
    some, memberships = points[gaussians.sampled], start[gaussians.sampled]
    for _ in range(_N_STEPS):
        slopes, offsets = gaussians.fit(memberships, shrinkage)
        memberships = softmax(some @ slopes + offsets)
    return softmax(points @ slopes + offsets)


def kmeans(points: Table, weights: Table, width: int) -> Indices:
    """The best of a few short runs on a sample. scikit-learn's own would start OpenMP's threads."""
    chosen = _sample_for_kmeans(len(points), width)
    some, weights, runs = points[chosen], weights[chosen], []
    for seed in range(3):
        count = min(width, len(some))
        middles = kmeans_plusplus(some, count, sample_weight=weights, random_state=seed)[0]
        for _ in range(_N_STEPS):
            labels = squared_distances(some, middles).argmin(axis=1)
            middles = centres(some, labels, weights)
        runs.append((explained(some, weights, labels), middles))
    return squared_distances(points, max(runs, key=lambda run: run[0])[1]).argmin(axis=1)


def seeded_kmeans(
    points: Table, weights: Table, start: Indices, known: Indices, classes: Indices, width: int
) -> Indices:
    """From the clusters ``start``, but each class stays near the mean of its ``known`` points."""
    chosen = _sample_for_kmeans(len(points), width)
    some, weights, labels = points[chosen], weights[chosen], start[chosen]
    counts = np.bincount(classes, minlength=width)[:, None]
    sums = indicator(classes, width).T @ points[known]
    for _ in range(_N_STEPS):
        members = indicator(labels, width, weights).T
        free = divide(members @ some, members.sum(axis=1)[:, None])
        middles = (sums + settings.FEW_LABELS * free) / (counts + settings.FEW_LABELS)
        labels = squared_distances(some, middles).argmin(axis=1)
    return squared_distances(points, middles).argmin(axis=1)


def _sample_for_kmeans(n_points: int, width: int) -> Indices:
    return sample(max(N_SAMPLED // 2, _SAMPLED_PER_CLUSTER * width), n_points)


def explained(points: Table, weights: Table, labels: Indices) -> float:
    """The sum of squares between the clusters."""
    offsets = centres(points, labels, weights) - weights @ points / weights.sum()
    return float(np.bincount(labels, weights) @ np.square(offsets).sum(axis=1)) + _TINY


def best_separated(points: Table, weights: Table, counts: list[int]) -> int:
    """The number at which k-means has the highest silhouette, on a sample."""
    chosen = sample(N_SAMPLED // 5, len(points))
    some, weights = points[chosen], weights[chosen]
    distances = np.sqrt(squared_distances(some, some))
    np.fill_diagonal(distances, 0)

    def silhouette(count: int) -> float:
        labels = kmeans(some, weights, count)
        sizes = np.bincount(labels, weights, count)
        sums, own = distances @ indicator(labels, count, weights), (np.arange(len(some)), labels)
        others = sizes[labels] - np.minimum(weights, 1)
        inner = divide(sums[own], others)
        means = np.where(sizes > 0, divide(sums, sizes), np.inf)
        means[own] = np.inf
        outer = means.min(axis=1)
        return float(weights @ (divide(outer - inner, np.maximum(inner, outer)) * (others > 0)))

    return max(counts, key=silhouette)
