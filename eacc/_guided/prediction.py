"""What the fitted rows say of a new one, in the view that was learned from the answers."""

from typing import Any

import numpy as np
from scipy import sparse

from eacc._core.inputs.dataset import Dataset
from eacc._core.types import Features, Floats, Indices
from eacc._guided import settings
from eacc._guided.arithmetic import Table, centres, indicator, off_centre, sample, squared_distances
from eacc._guided.features.columns import Columns, restore_columns
from eacc._guided.features.views import View, Views, embed
from eacc._neighbors import NearestRows, Neighbors

_ROUNDING = 1e-6  # of a squared distance, relative to the squared length of a point


def choose_metric(
    X: Features, labels: Indices, columns: Columns, views: list[View]
) -> dict[str, Any]:
    """The map to the view in which most neighbours share a label, as plain arrays."""
    best, *others = dict.fromkeys(views)
    if others:
        some = sample(settings.N_SAMPLED // 4, len(labels))
        table, own = columns.transform(X[some]), labels[some]

        def success(view: View) -> int:
            points = view.transform(table)
            distances = squared_distances(points, points)
            np.fill_diagonal(distances, np.inf)
            return int(np.sum(own[distances.argmin(axis=1)] == own))

        best = max(best, *others, key=success)
    return {"columns": dict(vars(columns)), "view": dict(vars(best))}


def from_labels(X: Features, labels: Indices) -> tuple[dict[str, Any], Table]:
    """A metric and memberships for a model that was stored with only its labels."""
    views, some = Views(X), sample(settings.N_SAMPLED // 4, len(labels))
    memberships = indicator(labels, labels.max() + 1).toarray()
    relevant = views.relevant(views.columns.transform(X[some]), memberships[some])
    options = [views.named["raw"], views.named["ranged"]]
    if relevant is not None:
        options.append(relevant)
    return choose_metric(X, labels, views.columns, options), memberships


class Predictor:
    """The fitted rows as points. It needs nothing but what a stored model holds."""

    def __init__(
        self,
        X: Features,
        metric: dict[str, Any],
        labels: Indices,
        weights: Floats | None,
        n_jobs: int | None,
    ) -> None:
        self._X, self._labels = X, labels
        self._columns, self._view = restore_columns(metric["columns"]), View(**metric["view"])
        self._weights = np.ones(len(labels)) if weights is None else weights / weights.max()
        self._points = self._embed(X, n_jobs)
        self._voters = np.flatnonzero(self._weights)
        self._index = NearestRows(
            self._points if self._weights.all() else self._points[self._voters]
        )

    def memberships(self, X: Features, fitted: Table, n_jobs: int | None) -> Floats:
        """The mean of the nearest fitted rows' memberships. A fitted row has its own."""
        points = self._embed(X, n_jobs)
        near, lengths = self._neighbors(points, n_jobs)
        lengths = lengths.astype(np.float64) + np.finfo(np.float32).tiny
        weights = (lengths[:, :1] / lengths) ** settings.VOTER_DECAY
        chances = np.zeros((len(points), fitted.shape[1]))
        for rows, weight in zip(near.T, weights.T, strict=True):
            chances += weight[:, None] * fitted[rows]

        close = lengths[:, 0] < _ROUNDING * (1 + np.einsum("ij,ij->i", points, points))
        new = np.flatnonzero(close | (len(self._voters) < len(fitted)))
        if len(new):
            twins = self._first_twins(X[new])
            chances[new[twins < len(fitted)]] = fitted[twins[twins < len(fitted)]]
        return chances / chances.sum(axis=1, keepdims=True)

    def typicality(self, X: Features, n_jobs: int | None) -> Floats:
        """Minus the distance to the nearest fitted rows, and to the centres of their clusters."""
        points = self._embed(X, n_jobs)
        near, lengths = self._neighbors(points, n_jobs)
        middles = centres(self._points, self._labels, self._weights)
        to_centre = np.linalg.norm(points - middles[self._labels[near[:, 0]]], axis=1)
        return -(np.sqrt(lengths, dtype=np.float64).mean(axis=1) + to_centre)

    def centrality(self) -> Floats:
        """Minus each fitted row's squared distance from its cluster's centre."""
        distances = off_centre(self._points, self._labels, self._weights).astype(np.float64)
        return np.where(self._weights > 0, -distances, -np.inf)

    def _embed(self, X: Features, n_jobs: int | None) -> Table:
        return embed(X, np.arange(X.shape[0]), self._columns, [self._view], n_jobs)[0]

    def _neighbors(self, points: Table, n_jobs: int | None) -> Neighbors:
        near, lengths = self._index.neighbors(points, settings.N_VOTERS, n_jobs)
        return Neighbors(self._voters[near], lengths)

    def _first_twins(self, X: Features) -> Indices:
        """The first row equal to each new one, counting the fitted rows and then the new."""
        if sparse.issparse(self._X):
            both = sparse.vstack([self._X, sparse.csr_array(X)], format="csr")
        else:
            both = np.concatenate([self._X, X.toarray() if sparse.issparse(X) else X])
        rows = Dataset.of(both)
        return rows.first_row[rows.point_of_row[len(self._labels) :]]
