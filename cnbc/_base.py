"""What NBC and C-NBC share: their parameters, the neighbourhoods, and `predict`."""

from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import validate_data

from cnbc._distances import distance_sites, read_distances
from cnbc._features import covering_rows, feature_sites, read_points, set_apart, to_store
from cnbc._links import Links
from cnbc._noise.assignment import assign_noise
from cnbc._sites import Sites
from eacc._core.estimator import Clusterer, older_dataset, warn_if_distances
from eacc._core.inputs.dataset import Dataset
from eacc._core.inputs.labels import number_by_first_row
from eacc._core.inputs.order import row_index
from eacc._core.notices import warn
from eacc._core.sklearn_compat import Interval, StrOptions
from eacc._core.types import DataLike, Indices
from eacc._neighbors import METRICS
from eacc._neighbors.search import INDEXES

_FEW_CLUSTERS = 5  # so few points with many repeats are more likely meant than made by rounding


class NeighborhoodClusterer(Clusterer):
    """Stores the points or the distances, and finds the neighbourhoods again after unpickling."""

    n_neighbors: int
    metric: str
    index: str
    seed_order: str
    assign_noise: bool
    n_jobs: int | None

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_neighbors": [Interval(Integral, 1, None, closed="left")],
        "metric": [StrOptions({*METRICS, "precomputed"})],
        "index": [StrOptions({"auto", *INDEXES})],
        "seed_order": [StrOptions({"density", "input"})],
        "assign_noise": ["boolean"],
        "n_jobs": [Integral, None],
    }
    _needs_fit = ("n_neighbors", "metric", "seed_order")

    def _has_features(self) -> bool:
        return getattr(self, "_fitted_with", vars(self))["metric"] != "precomputed"

    @available_if(_has_features)
    def predict(self, X: DataLike) -> Indices:
        """Give each new row the label of its nearest training row, or -1 outside that row's radius.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_new, n_features)
            New rows.

        Returns
        -------
        ndarray of shape (n_new,)
        """
        new = self._read_new(X)
        metric, sites = self._fitted_with["metric"], self._sites()
        points = read_points(to_store(new.X, metric), metric, sites.index.sites)
        rows = covering_rows(sites, points, self.n_jobs)
        if self._data.has_unit_rows:
            rows[new.empty] = -1
        return np.where(rows >= 0, self.labels_[rows], -1)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inputs = tags.input_tags
        inputs.sparse = True
        inputs.pairwise = inputs.positive_only = self.metric == "precomputed"
        return tags

    def _settings(self) -> dict[str, Any]:
        """All exact indexes give the same result, so only ``"approximate"`` counts as a change."""
        return super()._settings() | {"index": self.index == "approximate"}

    def _migrate(self, state: dict[str, Any]) -> dict[str, Any]:
        state = super()._migrate(state)
        if "_fitted_with" in state:
            state["_fitted_with"] = {"index": False} | state["_fitted_with"]
            state["_data"] = older_dataset(state, state.pop("_points"))
        return state

    def _read(self, X: DataLike) -> int:
        """Start a fit: validate and store X, and return its number of rows."""
        self._start_fit()
        self._distances: Any = None
        if self._has_features():
            data = self._read_fit(X)
            warn_if_distances(data.X)
            self._data, n_rows = replace(data, X=to_store(data.X, self.metric)), data.n_rows
        else:
            self._distances = read_distances(X)
            validate_data(self, X, skip_check_array=True)
            self._data, n_rows = Dataset(None, index=row_index(X)), len(self._distances[1]) - 1
        self._k = min(int(self.n_neighbors), n_rows - 1)
        if self._k < self.n_neighbors:
            warn(
                f"n_neighbors={self.n_neighbors} is lowered to {self._k}, "
                f"since there are only {n_rows} rows."
            )
        return n_rows

    def _sites(self) -> Sites:
        if "sites" not in self._cache:
            seed_order = self._fitted_with["seed_order"]
            if self._has_features():
                X, apart = set_apart(self._data)
                points = read_points(X, self._fitted_with["metric"])
                exact_index = "auto" if self.index == "approximate" else self.index
                index = "approximate" if self._fitted_with["index"] else exact_index
                sites = feature_sites(points, apart, self._k, index, seed_order, self.n_jobs)
            else:
                sites = distance_sites(self._distances, self._k, seed_order, self.n_jobs)
            self._cache["sites"] = sites
        return self._cache["sites"]

    def _measure_density(self) -> None:
        sites = self._sites()
        self.ndf_ = sites.graph.ndf[sites.of_row]
        self.core_sample_indices_ = np.flatnonzero(self.ndf_ >= 1)
        repeats = np.bincount(sites.of_row)
        closed = np.count_nonzero(repeats > self._k)
        if closed > _FEW_CLUSTERS and 4 * closed >= len(np.unique(sites.clusters)):
            warn(
                f"{closed} distinct rows are each repeated more than n_neighbors={self._k} times. "
                "Their only neighbours are their own duplicates, which breaks clusters apart. "
                f"If the values are rounded, raise n_neighbors to {repeats.max()} or more, or add "
                "noise of the size of the rounding."
            )

    def _set_labels(self, clusters: Indices, links: Links | None = None) -> None:
        labels = number_by_first_row(clusters)
        if self.assign_noise:
            labels = number_by_first_row(assign_noise(self._sites(), labels, links))
        self.labels_, self.n_clusters_ = labels, int(labels.max()) + 1
