"""From the estimator's settings to an ensemble."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from eacc._core.inputs.chunks import is_chunked, open_chunks
from eacc._core.inputs.dataset import Dataset
from eacc._core.inputs.features import read_features
from eacc._core.types import DataLike, Features, Floats, Indices, Seed
from eacc._ensemble.clusterers import clusterer_members
from eacc._ensemble.draws import check_k_range, default_k_range
from eacc._ensemble.ensemble import Ensemble
from eacc._ensemble.graph.chunks import link_chunks, read_rows
from eacc._ensemble.graph.ensemble import (
    N_NEIGHBORS,
    graph_ensemble,
    link_points,
    one_graph_partition,
    ordered_partitioner,
)
from eacc._ensemble.graph.landmarks import N_LANDMARKS, Landmarks, find_landmarks
from eacc._ensemble.graph.partitions import GraphPartitioner
from eacc._ensemble.kmeans.partitions import kmeans_ensemble, one_kmeans_partition
from eacc._ensemble.members import Member, Sampling, fit_members
from eacc._neighbors import NearestRows, embed

_OWN: dict[str, Member] = {"kmeans": one_kmeans_partition, "graph": one_graph_partition}


@dataclass(frozen=True)
class Recipe:
    """The parameters of `EAC` that decide the partitions."""

    ensemble: Any
    metric: str
    n_partitions: int
    k_range: Any
    max_samples: float | None
    max_features: float | None
    n_jobs: int | None
    random_state: Seed
    verbose: bool

    def __post_init__(self) -> None:
        if self.ensemble == "labels" and self.takes_samples:
            raise ValueError(
                "max_samples and max_features need features, which ensemble='labels' has not. Mark "
                "the rows that a partition left out as missing, and use missing_votes='abstain'."
            )
        if self.metric == "haversine" and (self.max_features or 1) < 1:
            raise ValueError("metric='haversine' needs both columns. Leave max_features at None.")

    @property
    def takes_samples(self) -> bool:
        return min(self.max_samples or 1, self.max_features or 1) < 1

    @property
    def options(self) -> dict[str, Any]:
        return {"n_jobs": self.n_jobs, "random_state": self.random_state, "verbose": self.verbose}

    def reads_in_chunks(self, X: DataLike) -> bool:
        return self.ensemble == "graph" and is_chunked(X)

    def read(self, X: DataLike) -> tuple[Features, Features]:
        """X validated, and a private copy as points whose Euclidean distances follow the metric.

        What is to be read in chunks is left as it is.
        """
        if self.reads_in_chunks(X):
            open_chunks(X)
            if self.takes_samples:
                raise ValueError(
                    "max_samples and max_features need X in memory, since each partition finds its "
                    "own neighbours. Pass np.array(X), or leave them at None."
                )
            return X, X
        features = read_features(
            X,
            "EAC",
            copy=self.metric == "euclidean",
            min_rows=2,
            accept_sparse=self.ensemble == "graph",
            keep_float32=isinstance(self.ensemble, str),
        )
        return features, embed(features, self.metric)

    def partition(
        self, X: Features, points: Features, weights: Floats | None
    ) -> tuple[Ensemble, Landmarks]:
        """Partition the rows of X, which the metric has made into ``points``.

        A row of weight 0 has no say: it goes wherever the nearest row of some weight does.
        """
        if self.k_range is not None:
            check_k_range(self.k_range, X.shape[0])
        if weights is None or weights.all() or self.reads_in_chunks(X):
            return self._partition(X, points, uneven(weights))
        kept, weightless = np.flatnonzero(weights), np.flatnonzero(weights == 0)
        X = X if isinstance(self.ensemble, str) else X[kept]
        hosts, kept_points = np.cumsum(weights > 0) - 1, points[kept]
        hosts[weightless] = NearestRows(kept_points).find(points[weightless], self.n_jobs)
        ensemble, (positions, of_row) = self._partition(X, kept_points, uneven(weights[kept]))
        return ensemble.take(hosts), Landmarks(
            positions, (kept if of_row is None else of_row)[hosts]
        )

    def _partition(
        self, X: Features, points: Features, weights: Floats | None
    ) -> tuple[Ensemble, Landmarks]:
        ensemble, landmarks = None, Landmarks(None, None)
        size = self.n_partitions, self.k_range
        if self.ensemble == "graph":
            graph, landmarks = self._link(points, weights)
            if not self.takes_samples:
                ensemble = graph_ensemble(graph, *size, **self.options)
        elif self.ensemble == "kmeans" and not self.takes_samples:
            ensemble = kmeans_ensemble(points, *size, weights, **self.options)
        return ensemble or self._fit_members(X, points, weights), landmarks

    def _link(self, X: Features, weights: Floats | None) -> tuple[GraphPartitioner, Landmarks]:
        if self.reads_in_chunks(X):
            linked = link_chunks(X, N_NEIGHBORS, self.metric, self.n_jobs, self.verbose)
            count = min(N_LANDMARKS, 1 + len(X) // 16)  # they must not amount to a copy of X
            fetch: Callable[[Indices], Features] = partial(read_rows, X, metric=self.metric)
        else:
            linked = link_points(X, self.n_jobs, self.verbose)
            count, fetch = N_LANDMARKS, X.__getitem__
        graph = ordered_partitioner(*linked, X.shape[1], weights, self.n_jobs)
        return graph, find_landmarks(graph, count, fetch)

    def _fit_members(self, X: Features, points: Features, weights: Floats | None) -> Ensemble:
        own = isinstance(self.ensemble, str)
        sampling = Sampling.of(points if own else X, weights, self.max_samples, self.max_features)
        members = [_OWN[self.ensemble]] if own else clusterer_members(self.ensemble, self.k_range)
        if self.k_range is not None:
            k_range = check_k_range(self.k_range, sampling.n_rows)
        else:
            k_range = default_k_range(sampling.n_rows, len(Dataset.of(points))) if own else (1, 1)
        return fit_members(sampling, members, self.n_partitions, k_range, **self.options)


def uneven(weights: Floats | None) -> Floats | None:
    """The weights, or None if they are all equal."""
    return None if weights is None or weights.min() == weights.max() else weights
