"""From `EAC`'s parameters and rows to an ensemble."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from eacc._core.inputs.dataset import Dataset
from eacc._core.memory import require_memory
from eacc._core.types import Features, Floats, Seed
from eacc._ensemble.clusterers import clusterer_members
from eacc._ensemble.draws import check_k_range, default_k_range
from eacc._ensemble.ensemble import Ensemble
from eacc._ensemble.graph.ensemble import graph_ensemble, one_graph_partition, ordered_partitioner
from eacc._ensemble.graph.links import N_LANDMARKS, link_chunks, link_landmarks, link_points
from eacc._ensemble.graph.sketch import Sketch, sketch_rows
from eacc._ensemble.kmeans.partitions import kmeans_ensemble, one_kmeans_partition
from eacc._ensemble.members import Member, Sampling, fit_members
from eacc._neighbors import weighted_hosts

_OWN: dict[str, Member] = {"kmeans": one_kmeans_partition, "graph": one_graph_partition}
_LONGEST_KMEANS = 10  # seconds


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
    def is_fine(self) -> bool:
        """Whether the partitions are the default ones, which tell most points apart."""
        return isinstance(self.ensemble, str) and self.k_range is None

    @property
    def options(self) -> dict[str, Any]:
        return {"n_jobs": self.n_jobs, "random_state": self.random_state, "verbose": self.verbose}

    def kind(self, data: Dataset) -> str:
        """What ``ensemble_`` says. "auto" is k-means, unless the shape says that it is slow."""
        if self.ensemble != "auto":
            return self.ensemble if isinstance(self.ensemble, str) else "clusterers"
        if data.chunked or sparse.issparse(data.X):
            return "graph"
        n, width = data.X.shape
        # Fitted to the times on one core. Boxes prune among few features, and otherwise every row
        # meets every centre.
        seconds = min(7.5e-10 * n * n * (width + 6), 3.5e-5 * n * 2.0 ** min(width - 2, 20))
        return "kmeans" if seconds <= _LONGEST_KMEANS else "graph"

    def allows_landmarks(self, data: Dataset) -> bool:
        """Only for many dense rows, and if the user has left the partitions to us."""
        free = self.ensemble == "auto" and self.k_range is None and not self.takes_samples
        many = data.n_rows > 4 * N_LANDMARKS and not sparse.issparse(data.X)
        return free and many and self.kind(data) == "graph"


def build_ensemble(
    recipe: Recipe, data: Dataset, features: Features, on_landmarks: bool
) -> tuple[Ensemble, Sketch]:
    """Partition the rows. ``data`` has them as points of the metric; clusterers get ``features``.

    A row of weight 0 has no say: it goes wherever the nearest row of some weight does.
    """
    if recipe.ensemble == "auto":
        recipe = replace(recipe, ensemble=recipe.kind(data))
    weights = voting_weights(data)
    if recipe.k_range is not None:
        check_k_range(recipe.k_range, data.n_rows)
    elif recipe.is_fine:
        _require_room(recipe, data, on_landmarks)
    if weights is None or weights.all() or data.chunked:
        return _partition(recipe, data, features, on_landmarks)
    kept, hosts = weighted_hosts(data.X, weights, recipe.n_jobs)
    features = None if isinstance(recipe.ensemble, str) else features[kept]
    ensemble, sketch = _partition(
        recipe, Dataset(data.X[kept], weights[kept]), features, on_landmarks
    )
    of_row = kept if sketch.of_row is None else sketch.of_row
    return ensemble.take(hosts), Sketch(sketch.positions, of_row[hosts])


def voting_weights(data: Dataset) -> Floats | None:
    """The rows' weights, with 0 for the empty ones among unit rows; or None if all are equal."""
    weights = data.sample_weight
    if data.X is not None and not data.chunked and data.has_unit_rows:
        filled = np.where(data.empty, 0, 1.0 if weights is None else weights)
        weights = filled if filled.any() else weights
    return None if weights is None or np.ptp(weights) == 0 else weights


def _require_room(recipe: Recipe, data: Dataset, on_landmarks: bool) -> None:
    """Refuse now what would fail only after the ensemble, which takes longest.

    The sizes are those of 2-D data, whose co-association is among the smallest.
    """
    n_rows = data.n_rows
    n_points = N_LANDMARKS if on_landmarks else n_rows if data.chunked else data.n_points
    require_memory(
        (recipe.n_partitions / 8 + 200) * n_rows + (recipe.n_partitions + 300) * n_points,
        f"EAC with {recipe.n_partitions:,} partitions of {n_rows:,} rows",
        "Use fewer partitions, or fit a sample of the rows and predict the rest.",
    )


def _partition(
    recipe: Recipe, data: Dataset, features: Features, on_landmarks: bool
) -> tuple[Ensemble, Sketch]:
    weights, size = voting_weights(data), (recipe.n_partitions, recipe.k_range)
    if recipe.ensemble != "graph":
        if recipe.ensemble == "kmeans" and not recipe.takes_samples:
            return kmeans_ensemble(data.X, *size, weights, **recipe.options), Sketch()
        return _fit_members(recipe, data, features), Sketch()

    if on_landmarks:
        links = link_landmarks(data, recipe.metric, **recipe.options)
    elif data.chunked:
        links = link_chunks(data, recipe.metric, recipe.n_jobs, recipe.verbose)
    else:
        links = link_points(data, recipe.n_jobs, recipe.verbose)
    partitioner = ordered_partitioner(links, weights, recipe.n_jobs)
    # A sketch of rows that stay where they are must not amount to a copy of them.
    sketch = sketch_rows(partitioner, links.fetch, data.n_rows // 16 + 1 if data.chunked else None)
    del links
    if recipe.takes_samples:
        return _fit_members(recipe, data, features), sketch
    if on_landmarks:
        size = recipe.n_partitions, default_k_range(partitioner.n_points, partitioner.n_points)
    return graph_ensemble(partitioner, *size, **recipe.options), sketch


def _fit_members(recipe: Recipe, data: Dataset, features: Features) -> Ensemble:
    own, weights = isinstance(recipe.ensemble, str), voting_weights(data)
    X = data.X if own else features
    sampling = Sampling.of(X, weights, recipe.max_samples, recipe.max_features)
    members = [_OWN[recipe.ensemble]] if own else clusterer_members(recipe.ensemble, recipe.k_range)
    if recipe.k_range is not None:
        k_range = check_k_range(recipe.k_range, sampling.n_rows)
    else:
        k_range = default_k_range(sampling.n_rows, data.n_points) if own else (1, 1)
    return fit_members(sampling, members, recipe.n_partitions, k_range, **recipe.options)
