"""From an ensemble's evidence to `EAC`'s flat clusters: link, cut, and meet the size bounds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eacc._core.constraints.given import Constraints
from eacc._core.estimator import warn_if_too_many_classes
from eacc._core.inputs.dataset import Dataset
from eacc._core.memory import require_memory
from eacc._core.notices import warn
from eacc._core.types import Features, Floats, Indices
from eacc._decision import Sizes, points_of_partitions, reassign
from eacc._ensemble import Ensemble, Recipe
from eacc._ensemble.graph.landmarks import Landmarks
from eacc._ensemble.recipe import uneven
from eacc._evidence import Evidence
from eacc._evidence.exemplars import centrality, choose_exemplars
from eacc._granularity import Levels, choose_level, find_levels
from eacc._hierarchy import Dendrogram, Rules, consensus
from eacc._hierarchy.consensus import COMPLETE_LINK_ADVICE
from eacc._hierarchy.cutting import check_n_clusters, labels_after
from eacc._hierarchy.dense.stages import require_condensed

# The weight, beside the heaviest, of a row that has none. Averages need a positive one, and this
# vanishes in every sum.
_WEIGHTLESS = 2.0**-80


@dataclass(frozen=True)
class Request:
    """All that `EAC.recluster` can change. It is checked before any long work."""

    n_clusters: int | str | None
    threshold: float | None
    rules: Rules
    penalty: float
    sizes: Sizes

    def __post_init__(self) -> None:
        if (self.n_clusters is None) == (self.threshold is None):
            raise ValueError(
                "Give exactly one of n_clusters and distance_threshold, and set the other to None."
            )
        if not isinstance(self.n_clusters, str | None):
            check_n_clusters(self.n_clusters, self.rules.given.n_samples)
        self.sizes.check(self.n_clusters, self.rules.groups.of_row if self.rules.groups else None)

    def require_memory(self, recipe: Recipe, X: Features) -> None:
        """Refuse now what would fail only after a default ensemble, which takes longest.

        That ensemble tells most distinct rows apart. The sizes are those of 2-D data, whose
        co-association is among the smallest.
        """
        if not isinstance(recipe.ensemble, str) or recipe.k_range is not None:
            return
        n_rows, groups = X.shape[0], self.rules.groups
        n_distinct = n_rows if recipe.reads_in_chunks(X) else len(Dataset.of(X))
        if groups and self.rules.method == "complete":
            require_condensed(min(n_distinct, len(groups.classes)), COMPLETE_LINK_ADVICE)
        require_memory(
            (recipe.n_partitions / 8 + 200) * n_rows + (recipe.n_partitions + 300) * n_distinct,
            f"EAC with {recipe.n_partitions:,} partitions of {n_rows:,} rows",
            "Use fewer partitions, or fit a sample of the rows and predict the rest.",
        )


@dataclass(frozen=True)
class Fitted:
    """All that does not depend on the request."""

    ensemble: Ensemble
    evidence: Evidence
    X: Features | None
    landmarks: Landmarks
    weights: Floats | None

    def cluster(self, request: Request) -> tuple[Floats, Indices]:
        """The linkage matrix and the labels."""
        rules, positions = request.rules, self._positions
        tree = consensus(
            self.evidence,
            rules,
            request.penalty,
            positions,
            position_of_row=self.landmarks.of_row,
            point_of_row=self._point_of_row,
            weights=self._positive_weights,
        )
        Z, asked = tree.linkage_matrix, request.n_clusters
        if asked is None:
            assert request.threshold is not None
            count = 1 + int((Z[:, 2] >= request.threshold).sum())
        elif isinstance(asked, str):
            count = self._guess_count(request)
        else:
            count = asked = _possible_count(asked, tree, rules.given)
        count = min(max(count, tree.fewest), tree.most)
        if (
            positions is None
            and 1 < count < tree.before_ties
            and tree.after_ties < tree.before_ties
        ):
            warn(
                f"The ensemble gives no evidence for merging its last {tree.before_ties} clusters, "
                "and there are no features to decide, so the smallest were merged first."
            )
        return Z, reassign(
            labels_after(Z, len(Z) + 1 - count),
            asked,
            request.sizes,
            rules.constraints,
            hard=bool(rules.groups),
            points=self._points,
            Z=Z,
        )

    def exemplars(self, labels: Indices, confidence: Floats, n: int) -> list[Indices]:
        weights = np.ones(len(labels)) if self._positive_weights is None else self._positive_weights
        typicality = confidence if self.X is None else centrality(self.X, labels, weights)
        typicality = np.where(weights > _WEIGHTLESS, typicality, -np.inf)
        points = self.evidence.node_of_row if self._point_of_row is None else self._point_of_row
        return choose_exemplars(labels, typicality, points, n)

    def _guess_count(self, request: Request) -> int:
        guess = choose_level(self._levels, request.rules.constraints).n_clusters
        possible = request.sizes.possible_counts()
        return min(max(guess, len(request.rules.given.class_names), possible[0]), possible[-1])

    @cached_property
    def _levels(self) -> Levels:
        counts, nodes = self.evidence.counts, self.evidence.node_of_row
        weights = uneven(self.weights)
        return find_levels(counts, nodes, weights, self._positions, self.landmarks.of_row)

    @property
    def _positions(self) -> Features | None:
        return self.X if self.landmarks.positions is None else self.landmarks.positions

    @cached_property
    def _positive_weights(self) -> Floats | None:
        weights = uneven(self.weights)
        return None if weights is None else np.maximum(weights / weights.max(), _WEIGHTLESS)

    @cached_property
    def _point_of_row(self) -> Indices | None:
        return None if self.X is None else Dataset.of(self.X).point_of_row

    def _points(self) -> Features:
        if self.X is not None:
            return self.X
        return points_of_partitions(self.ensemble.labels.T)


def _possible_count(asked: int, tree: Dendrogram, given: Constraints) -> int:
    """The number nearest to the one asked for that counting alone does not rule out."""
    warn_if_too_many_classes(given, asked)
    commonest = int(np.count_nonzero(given.sources == 0))
    if commonest <= asked <= tree.most:
        return asked
    if asked < commonest:
        count, cause = commonest, f"one source has {commonest} rows"
    else:
        count, cause = tree.most, f"the must-links leave only {tree.most} groups"
    warn(f"n_clusters={asked} is impossible: {cause}. The nearest possible is {count}.")
    return count
