"""Clusters that touch: levels that are more compact than those of data with no clusters."""

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from eacc._core.inputs.dataset import Dataset
from eacc._core.inputs.scaling import rescale, to_unit_box
from eacc._core.types import Array, Features, Floats, Indices
from eacc._evidence.graph import Graph
from eacc._granularity import settings
from eacc._granularity.allowed import spaced_counts
from eacc._granularity.isolated import Isolated, isolated_branches
from eacc._granularity.tree import build_tree
from eacc._neighbors import neighbor_graph

_FEWEST_POINTS = 12


class Smoothed:
    """Weighted points, each moved towards its neighbours, and a tree of shared neighbours."""

    def __init__(self, points: Array, sizes: Array) -> None:
        n_points, points = len(points), _directions_if_wide(points.astype(np.float32))
        k = settings.N_NEIGHBORS
        if points.shape[1] > settings.WIDE:
            k = max(n_points // settings.POINTS_PER_NEIGHBOR, settings.LEAST_PART + 1)
        near = neighbor_graph(points, min(k, n_points // 6)).indices
        starts = np.arange(0, near.size + 1, near.shape[1])
        edges = sparse.csr_array((np.ones(near.size), near.ravel(), starts), (n_points, n_points))
        edges = edges + edges.T + sparse.eye_array(n_points)
        walk = (sparse.diags_array(1 / edges.sum(axis=1)) @ edges).tocsr()
        shared = (walk @ walk.T).multiply(edges > 0).tocsr()
        self.tree = build_tree(Graph.of(shared.sqrt()), np.ones(n_points))
        walk = walk.astype(np.float32)
        for _ in range(settings.N_SMOOTHING_STEPS):
            points = walk @ points
        # In the order of the tree's leaves, so that each cluster is a run of points.
        self._order = np.argsort(self.tree.starts[:n_points])
        self._points, self._sizes = _directions_if_wide(points)[self._order], sizes[self._order]
        self._weighted = self._points * self._sizes[:, None]
        self._lengths = np.einsum("ij,ij->i", self._points, self._points)

    def silhouette(self, n_clusters: int) -> float:
        """One less the mean ratio of the distances to a level's nearest two centres."""
        runs = np.searchsorted(self.tree.cut(n_clusters, self._order), np.arange(n_clusters))
        centres = (
            np.add.reduceat(self._weighted, runs) / np.add.reduceat(self._sizes, runs)[:, None]
        )
        distances = self._points @ (-2 * centres.T).astype(np.float32)
        distances += np.square(centres, dtype=np.float32).sum(axis=1)
        rows, nearest = np.arange(len(distances)), distances.argmin(axis=1)
        first, distances[rows, nearest] = distances[rows, nearest], np.inf
        second = distances[rows, distances.argmin(axis=1)]
        squares = (np.stack([first, second]) + self._lengths).clip(np.finfo(np.float32).tiny)
        return 1 - float(np.average(np.sqrt(squares[0] / squares[1]), weights=self._sizes))


class NullComparison:
    """A sample of the points, beside uniform ones with the same covariance.

    Of all shapes with a single mode, the uniform one looks most like clusters.
    """

    def __init__(self, points: Array, sizes: Array) -> None:
        self._random, self._spreads = np.random.default_rng(0), np.sqrt(3) * points.std(axis=0)
        longest, others = self._spreads[0], self._spreads[1:]
        self.is_line = bool(others @ others < (settings.THIN * longest) ** 2)
        self._data = Smoothed(points, sizes)
        # Among few axes, repeats come from rounding. Among more, they are a sign of clusters.
        self._repeats = sizes if points.shape[1] <= 3 else np.ones_like(sizes)
        self._nulls: list[Smoothed] = []
        self.draw(int(np.clip(settings.N_SAMPLED[0] // len(points), 1, settings.MOST_NULLS)))

    def draw(self, n_nulls: int) -> None:
        """Compare with this many draws of the null from now on."""
        shape = n_nulls - len(self._nulls), len(self._repeats), len(self._spreads)
        draws = self._random.uniform(-1, 1, shape) * self._spreads
        self._nulls += [Smoothed(draw, self._repeats) for draw in draws]
        trees = [each.tree for each in (self._data, *self._nulls)]
        self._most = min(
            shape[1] // 4, settings.MOST_COMPACT, *(len(tree.splits) + 1 for tree in trees)
        )
        self._chance_contrast = np.mean([next(isolated_branches(t)).contrast for t in trees[1:]])
        self._gaps: dict[int, float] = {}

    @classmethod
    def of(cls, positions: Features, rows: Indices, counts: Floats) -> "NullComparison | None":
        """From the positions at some ``rows``, and their counts; None if there are too few."""
        most = settings.N_SAMPLED[positions.shape[1] > settings.WIDE]
        drawn = np.sort(np.random.default_rng(0).permutation(len(rows))[:most])
        sample = Dataset(positions[rows[drawn]])
        if sample.n_points < _FEWEST_POINTS:
            return None
        sizes = np.bincount(sample.point_of_row, counts[drawn]).astype(np.float32)
        return cls(_principal_coordinates(sample.X[sample.first_row]), sizes)

    def contrast_evidence(self, found: Isolated) -> float:
        """By what share some branches' contrast exceeds that of the null's, allowing for size."""
        contrast = found.contrast * (found.mean_size / settings.CHANCE_SIZE) ** settings.SIZE_POWER
        chance = max(self._chance_contrast, settings.LEAST_CHANCE_CONTRAST)
        return 0 if self.is_line else max(contrast / chance - 1, 0)

    def gap_evidence(self, n_clusters: int) -> float:
        """A level's gap, as a multiple of what chance can give."""
        causes = self._data.tree.n_leaves**-0.5, self._chance_contrast
        return self.gap(n_clusters) / float(np.dot(settings.CHANCE_GAP, causes))

    def gap(self, n_clusters: int) -> float:
        """By how much the silhouette of a level exceeds the null's; 0 beyond the trees' levels."""
        if n_clusters not in self._gaps and 1 < n_clusters <= self._most:
            chance = np.mean([null.silhouette(n_clusters) for null in self._nulls])
            self._gaps[n_clusters] = (
                self._data.silhouette(n_clusters) - float(chance) - settings.GAP_COST * n_clusters
            )
        return self._gaps.get(n_clusters, 0)

    def best_count(self, allowed: range = range(2, settings.MOST_COMPACT + 1)) -> int:
        """The allowed number with the widest gap: the best of a few, then of those around it."""
        counts = spaced_counts(allowed, settings.STEP**2)
        best = counts.index(max(counts, key=self.gap))
        low, high = counts[max(best - 1, 0)], counts[min(best + 1, len(counts) - 1)]
        around = allowed[allowed.index(low) : allowed.index(high) + 1]
        return max([counts[best], *around[:: len(around) // 7 + 1]], key=self.gap)


def _principal_coordinates(X: Features) -> Array:
    if sparse.issparse(X):
        X = sparse.csr_array((rescale(X.data, X.data, 0), X.indices, X.indptr), X.shape)
        X = X[:, np.unique(X.indices)]
    else:
        X = to_unit_box(X.astype(np.float64)).astype(np.float32)
        X -= X.mean(axis=0)
    axes = randomized_svd(X, min(settings.MOST_AXES, *X.shape), n_iter=2, random_state=0)[2]
    points = X @ axes.T
    return points - points.mean(axis=0)


def _directions_if_wide(points: Array) -> Array:
    if points.shape[1] <= settings.WIDE:
        return points
    return points / np.linalg.norm(points, axis=1, keepdims=True).clip(np.finfo(np.float32).tiny)
