"""What `EAC` is asked for, and the number of clusters that follows from it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from eacc._core.estimator import warn_if_too_many_classes
from eacc._core.notices import warn
from eacc._decision import Sizes
from eacc._granularity import Levels, allowed_counts, at_least, choose_level, is_automatic
from eacc._hierarchy import Dendrogram, Rules

_MOST_COARSE_CLUSTERS = 200


@dataclass(frozen=True)
class Request:
    """All that `EAC.recluster` can change. It is checked before any long work."""

    allowed: range | None  # the numbers of clusters, or None for a cut at the threshold
    automatic: bool
    threshold: float | None
    rules: Rules
    sizes: Sizes

    @classmethod
    def of(
        cls,
        n_clusters: int | str | range | None,
        threshold: float | None,
        rules: Rules,
        sizes: Sizes,
    ) -> Self:
        if (n_clusters is None) == (threshold is None):
            raise ValueError(
                "Give exactly one of n_clusters and distance_threshold, and set the other to None."
            )
        allowed = None if n_clusters is None else allowed_counts(n_clusters, rules.given, sizes)
        sizes.check(n_clusters, rules.hard.of_row)
        return cls(allowed, is_automatic(n_clusters), threshold, rules, sizes)

    @property
    def is_coarse(self) -> bool:
        """Whether the clusters are so few that landmarks can stand for the rows."""
        few = self.allowed is not None and self.allowed[-1] <= _MOST_COARSE_CLUSTERS
        return few and self.rules.method == "average" and not self.rules.given.has_sources

    def count_clusters(self, tree: Dendrogram, levels: Callable[[], Levels]) -> int:
        """Where to cut the tree. ``levels`` is called only if there is a choice."""
        given = self.rules.given
        if self.allowed is None:
            return 1 + int(np.sum(tree.linkage_matrix[:, 2] >= (self.threshold or 0)))
        warn_if_too_many_classes(given, self.allowed[-1])
        commonest = int(np.count_nonzero(given.sources == 0))
        allowed = at_least(self.allowed, max(self.rules.hard.fewest_clusters, commonest))
        if tree.fewest in allowed:  # there is no call to move rows for a number that we chose
            allowed = at_least(allowed, tree.fewest)
        count = allowed[0]
        if len(allowed) > 1:
            count = choose_level(levels(), self.rules.constraints, allowed, self.sizes).n_clusters
        possible = min(max(count, commonest), tree.most)
        if possible != count and possible not in self.allowed:
            if count < commonest:
                cause = f"one source has {commonest} rows"
            else:
                cause = f"the must-links leave only {tree.most} groups"
            asked = self.allowed if self.automatic else count
            warn(f"n_clusters={asked} is impossible: {cause}. The nearest possible is {possible}.")
        return possible
