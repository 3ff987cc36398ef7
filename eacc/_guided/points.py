"""The points that the method learns on: the distinct rows that have some weight.

Every row has a point. One of no weight has the nearest, and so has an empty one, for which that
point means nothing.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from eacc._core.inputs.dataset import Dataset
from eacc._core.types import Array, Features, Floats, Indices, Mask
from eacc._guided.arithmetic import Table
from eacc._guided.features.views import View, Views
from eacc._neighbors import weighted_hosts

_LIGHTEST = 1e-6  # of the heaviest row, so that products of weights stay in single precision


@dataclass(frozen=True)
class ViewedPoints:
    views: Views
    X: Features
    places: Indices  # of the points in X
    weights: Table  # a row of the usual weight adds 1
    repeats: Array  # the number of rows that have that weight
    of_row: Array
    empty: Mask  # of each row
    row_weights: Floats | None  # the user's, but 0 for an empty row

    @classmethod
    def of(cls, data: Dataset, n_jobs: int | None) -> Self:
        empty = data.empty & ~data.empty.all()
        row_weights, counted = _without(empty, data.sample_weight), data.counted_weights
        views = Views(data.X if counted.all() else data.X[counted > 0], data.columns)
        weights = np.bincount(data.point_of_row, _around_one(counted)).astype(np.float32)
        repeats = np.bincount(data.point_of_row, counted > 0)
        kept = hosts = np.arange(data.n_points)
        if not weights.all():
            [table] = views.embed(data.X, data.first_row, [views.main], n_jobs)
            kept, hosts = weighted_hosts(table, weights.astype(np.float64), n_jobs)
        places, of_row = data.first_row[kept], hosts[data.point_of_row]
        return cls(views, data.X, places, weights[kept], repeats[kept], of_row, empty, row_weights)

    def standing_for(self, landmark_of_row: Array, weights: Floats | None) -> Self:
        """The points of some landmarks as those of all the rows. An empty row has landmark -1."""
        of_row, empty = self.of_row.astype(np.int32)[landmark_of_row], landmark_of_row < 0
        return replace(self, of_row=of_row, empty=empty, row_weights=_without(empty, weights))

    def among(self, rows: Indices) -> Self:
        weights = None if self.row_weights is None else self.row_weights[rows]
        return replace(self, of_row=self.of_row[rows], empty=self.empty[rows], row_weights=weights)

    def __len__(self) -> int:
        return len(self.places)

    def in_views(self, views: list[View], n_jobs: int | None) -> list[Table]:
        return self.views.embed(self.X, self.places, views, n_jobs)


def _without(empty: Mask, weights: Floats | None) -> Floats | None:
    """The weights with 0 for the empty rows, unless that leaves none."""
    if not empty.any():
        return weights
    left = np.where(empty, 0.0, 1 if weights is None else weights)
    return left if left.any() else weights


def _around_one(weights: Floats) -> Floats:
    """Weights whose positive ones have a mean of 1, and are exactly 1 if they are equal."""
    weights = np.where(weights > 0, np.maximum(weights / weights.max(), _LIGHTEST), 0)
    return weights / weights[weights > 0].mean()
