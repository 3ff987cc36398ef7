"""What the fitted rows say of a new one, in the view that was learned from the answers."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils import gen_batches

from eacc._core.inputs.columns import Columns
from eacc._core.inputs.dataset import Dataset
from eacc._core.inputs.repeats import HashIndex, hash_rows
from eacc._core.types import Array, Features, Floats, Indices
from eacc._guided.arithmetic import Table, block_size, centres, indicator, sample, squared_distances
from eacc._guided.features.views import Metric, View, Views
from eacc._guided.labelling import SHARES, Memberships
from eacc._guided.landmarks import Landmarks, read_block
from eacc._neighbors import NearestRows
from eacc._neighbors.landmarks import LandmarkSearch

_N_VOTERS = 10
_N_JUDGES = 1250  # rows enough to compare views


def choose_metric(X: Features, labels: Indices, views: Views, first: View) -> Metric:
    """Of the ``first`` view, the main one and the clusters' own: where most neighbours agree."""
    some = sample(_N_JUDGES, len(labels))
    X, own = X[some], labels[some]
    columns = views.encoding.transform(X)

    def success(view: View) -> int:
        points = view.transform(columns)
        distances = squared_distances(points, points)
        np.fill_diagonal(distances, np.inf)
        return int(np.sum(own[distances.argmin(axis=1)] == own))

    relevant = views.relevant(X, indicator(own, own.max() + 1).toarray())
    options = list(dict.fromkeys(filter(None, [relevant, first, views.main])))
    return Metric(views.encoding, max(options, key=success) if options[1:] else first)


@dataclass(frozen=True, eq=False)
class Predictor:
    """Its public methods are steps on blocks of new rows, and it can be sent to Dask's workers."""

    columns: Columns
    metric: Metric
    points: Table  # of the rows that vote
    middles: Table  # of the clusters
    table: Table  # as in `Memberships`
    entries: Array  # of the rows that vote
    known: HashIndex  # the entries of fitted rows, if they may differ from what the voters say
    landmarks: tuple[Metric, LandmarkSearch, Array] | None  # with the entry of each

    @classmethod
    def of(
        cls, data: Dataset, metric: Metric, fitted: Memberships, landmarks: Landmarks | None
    ) -> Self:
        weights, entries, nearest = data.counted_weights, fitted.entries, None
        if landmarks is None:
            known = HashIndex.of(hash_rows(data.X), entries)
        else:
            entries = entries[landmarks.kept]
            own = np.flatnonzero(fitted.entries != entries[landmarks.of_row])
            known = HashIndex.of(landmarks.hashes[own], fitted.entries[own])
            search = landmarks.search(data.X)
            nearest = Metric.from_state(landmarks.metric), search, entries[landmarks.places]
        voters = np.flatnonzero(weights)
        points, entries = metric(data.X, rows=voters), entries[voters]
        labels = Memberships(fitted.table, entries).labels()
        middles = centres(points, labels, weights[voters] / weights.max())
        return cls(data.columns, metric, points, middles, fitted.table, entries, known, nearest)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    def chances(self, block: Any, first_row: int) -> Floats:
        votes = self._votes(read_block(block, first_row, self.columns))
        return normalize((votes @ self.table).astype(np.float64), "l1", copy=False)

    def labels(self, block: Any, first_row: int) -> Indices:
        votes = self._votes(read_block(block, first_row, self.columns))
        parts = gen_batches(votes.shape[0], 4 * block_size(self.table.shape[1]))
        return np.concatenate([(votes[rows] @ self.table).argmax(axis=1) for rows in parts])

    def typicality(self, block: Any, first_row: int) -> Floats:
        """Minus the distance to the nearest fitted rows, and to the centre of their cluster."""
        new = read_block(block, first_row, self.columns)
        points = self.metric(new.X)
        near, lengths = self._index.neighbors(points, _N_VOTERS, 1)
        middles = self.middles[self._likeliest[self.entries[near[:, 0]]]]
        distances = np.sqrt(lengths, dtype=np.float64).mean(axis=1)
        distances += np.linalg.norm(points - middles, axis=1)
        return np.where(new.empty, np.finfo(np.float32).min, -distances)

    @cached_property
    def _index(self) -> NearestRows:
        return NearestRows(self.points)

    @cached_property
    def _likeliest(self) -> Indices:
        return self.table.argmax(axis=1)

    def _votes(self, new: Dataset) -> sparse.csr_array:
        """Each row's weights for the entries: its own if it was fitted, or its neighbours'."""
        if self.landmarks is None:
            near, lengths = self._index.neighbors(self.metric(new.X), _N_VOTERS, 1)
            lengths = lengths.astype(np.float64) + np.finfo(np.float32).tiny
            # Steep, so that a small cluster is not outvoted.
            entries, weights = self.entries[near], (lengths[:, :1] / lengths) ** 2
        else:
            metric, search, of_landmark = self.landmarks
            entries = of_landmark[search.find(metric(new.X))[0]][:, None]
            weights = np.ones(entries.shape)
        own = np.where(new.empty, SHARES, self.known.find(new.X))
        entries[own >= 0, 0], weights[own >= 0, 1:] = own[own >= 0], 0
        starts = np.arange(0, entries.size + 1, entries.shape[1])
        parts = weights.ravel().astype(np.float32), entries.ravel(), starts
        return sparse.csr_array(parts, shape=(new.n_rows, len(self.table)))
