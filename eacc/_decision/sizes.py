"""Bounds on the size of each cluster, and what arithmetic alone says about them."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Self

import numpy as np

from eacc._core.sklearn_compat import Interval
from eacc._core.types import Floats, Indices

SIZE_PARAMETERS = {
    "min_cluster_size": [Interval(Real, 0, None, closed="left"), None],
    "max_cluster_size": [Interval(Real, 0, np.inf, closed="right"), None],
}

_ROUNDING = 1e-12  # so that three weights of 0.1 fit a bound of 0.3


@dataclass(frozen=True)
class Sizes:
    """A cluster's size is the weight of its rows, and must be from ``low`` to ``high``."""

    low: float
    high: float
    weights: Floats

    @classmethod
    def of(cls, low: float | None, high: float | None, weights: Floats | None, n_rows: int) -> Self:
        low, high = float(low or 0), float(high or np.inf)
        if low > high:
            raise ValueError(f"min_cluster_size={low:.12g} is above max_cluster_size={high:.12g}.")
        if weights is None:
            return cls(np.ceil(low), np.floor(high), np.broadcast_to(1.0, n_rows))
        return cls(low * (1 - _ROUNDING), high * (1 + _ROUNDING), weights)

    def __bool__(self) -> bool:
        return bool(self.low > 0 or self.high < np.inf)

    def __str__(self) -> str:
        low = [f"min_cluster_size={self.low:.10g}"] * int(self.low > 0)
        return " and ".join(low + [f"max_cluster_size={self.high:.10g}"] * int(self.high < np.inf))

    def of_clusters(self, labels: Indices) -> Floats:
        return np.bincount(labels, self.weights).astype(np.float64, copy=False)

    def met_by(self, labels: Indices) -> bool:
        sizes = self.of_clusters(labels)
        return bool(self.low <= sizes.min() and sizes.max() <= self.high)

    def possible_counts(self) -> range:
        """The numbers of clusters among which the total weight can be divided."""
        total, n_rows = float(self.weights.sum()), len(self.weights)
        most = total / self.low if self.low * n_rows > total else n_rows
        return range(max(math.ceil(total / self.high), 1), math.floor(most) + 1)

    def check(self, n_clusters: object, group_of_row: Indices | None = None) -> None:
        """Refuse what cannot be met, before any work. ``n_clusters`` counts if it is a number."""
        if not self:
            return
        groups = np.arange(len(self.weights)) if group_of_row is None else group_of_row
        sizes = self.of_clusters(groups)
        if sizes.max() > self.high:
            rows = np.flatnonzero(groups == sizes.argmax())
            culprit = "row" if len(rows) == 1 else f"the must-link group of the {len(rows):,} rows"
            shown = ", ".join(map(str, rows[:5])) + ", ..." * (len(rows) > 5)
            raise ValueError(
                f"max_cluster_size={self.high:.10g} cannot be met: {culprit} {shown} alone has "
                f"size {sizes.max():.10g}."
            )
        counts, total = self.possible_counts(), f"a total size of {self.weights.sum():.10g}"
        if not counts:
            raise ValueError(f"No number of clusters can divide {total} under {self}.")
        if isinstance(n_clusters, Real) and n_clusters not in counts:
            raise ValueError(
                f"n_clusters={n_clusters} cannot divide {total} under {self}. That takes from "
                f"{counts[0]} to {counts[-1]} clusters."
            )
