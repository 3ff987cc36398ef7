"""An ensemble whose members are fitted one by one, each to its own sample of rows and columns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from eacc._core.inputs.dataset import Dataset
from eacc._core.parallel import progress_bar
from eacc._core.types import Array, Features, Floats, Indices, Seed
from eacc._ensemble.draws import draw_partitions
from eacc._ensemble.ensemble import LEFT_OUT, Ensemble, empty_labels
from eacc._ensemble.jobs import run_on_workers

# Labels the rows of (X, weights, seed, number of clusters).
Member = Callable[[Features, Floats | None, int, int], Array]


@dataclass(frozen=True)
class Sampling:
    """The data, and how many of its rows and columns each member sees."""

    X: Features
    weights: Floats | None
    n_rows: int
    n_columns: int
    point_of_row: Indices | None  # None if every row is seen

    @classmethod
    def of(
        cls,
        X: Features,
        weights: Floats | None = None,
        max_samples: float | None = None,
        max_features: float | None = None,
    ) -> Self:
        n_rows = min(max(round((max_samples or 1) * X.shape[0]), 2), X.shape[0])
        n_columns = max(round((max_features or 1) * X.shape[1]), 1)
        points = Dataset(X).point_of_row if n_rows < X.shape[0] else None
        return cls(X, weights, n_rows, n_columns, points)


def fit_members(
    sampling: Sampling,
    members: list[Member],
    n_partitions: int,
    k_range: tuple[int, int],
    *,
    n_jobs: int | None,
    random_state: Seed,
    verbose: bool,
) -> Ensemble:
    """Fit the members in turn, on joblib's backend."""
    labels = empty_labels(n_partitions, sampling.X.shape[0], scratch=16 * sampling.X.size)
    seeds, ks = draw_partitions(n_partitions, k_range, random_state)
    tasks = [(members[p % len(members)], int(seeds[p]), int(ks[p])) for p in range(n_partitions)]
    with progress_bar("Partitions", n_partitions, verbose) as bar:
        for p, partition in enumerate(run_on_workers(_fit_member, sampling, tasks, n_jobs)):
            labels[p] = partition
            bar.update()
    return Ensemble.of(labels)


def _fit_member(sampling: Sampling, member: Member, seed: int, k: int) -> Array:
    """A row that is identical to one in the sample counts as seen, and gets its label."""
    X, weights, points = sampling.X, sampling.weights, sampling.point_of_row
    random = np.random.RandomState([seed, 1])  # not the stream that the member makes of its seed
    if sampling.n_columns < X.shape[1]:
        X = X[:, np.sort(random.choice(X.shape[1], sampling.n_columns, replace=False))]
    if points is None:
        return member(X, weights, seed, k)
    rows = np.sort(random.choice(len(points), sampling.n_rows, replace=False))
    labels = np.full(len(points), LEFT_OUT, dtype=np.int32)
    labels[points[rows]] = member(X[rows], None if weights is None else weights[rows], seed, k)
    return labels[points]
