"""Of very many rows, the method learns on landmarks, and every other row follows its nearest."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from eacc._core.inputs.chunks import Chunks
from eacc._core.inputs.columns import Columns
from eacc._core.inputs.dataset import Dataset
from eacc._core.inputs.features import read_features
from eacc._core.inputs.repeats import hash_rows
from eacc._core.types import Array, Features, Floats, Indices
from eacc._guided.arithmetic import Table
from eacc._guided.features.views import Metric, Views
from eacc._neighbors.landmarks import LandmarkSearch, draw_rows, find_landmarks

MOST_ROWS = 50_000  # that are all learned on
N_LANDMARKS = 20_000


@dataclass(frozen=True, eq=False)
class Landmarks:
    """What a model keeps of all the rows, beside the dataset of those ``kept``."""

    kept: Indices
    places: Indices  # of the landmarks among those, which may repeat each other
    n_sampled: int  # the landmarks of rare groups come after these
    metric: dict[str, Any]  # in which a landmark is nearest
    of_row: Array  # each row's landmark as a place among the kept rows, or -1 if it is empty
    hashes: Array  # by which `predict` knows a row again
    sample_weight: Floats | None

    @classmethod
    def find(
        cls, data: Dataset, seed: int, n_jobs: int | None, verbose: bool
    ) -> tuple[Self, Dataset]:
        """The landmarks and the kept rows, from one pass over all rows."""
        chunks, weights, columns = data.chunks(n_jobs, verbose), data.sample_weight, data.columns
        drawn = draw_rows(data.n_rows, N_LANDMARKS, seed, weights)
        sample = Dataset(_take(chunks, drawn, columns), columns=columns)
        if sample.empty.any() and not sample.empty.all():
            drawn, sample = drawn[~sample.empty], sample.subset(np.flatnonzero(~sample.empty))
        views = Views(sample.X, columns)
        metric = Metric(views.encoding, views.main)
        read = partial(_read, metric=metric, columns=columns)
        search, rows, nearest, marks = find_landmarks(
            chunks, read, drawn, metric(sample.X, n_jobs), weights, n_jobs
        )
        kept = np.union1d(drawn, rows)
        X = sample.X if len(kept) == len(drawn) else _take(chunks, kept, columns)
        places = np.searchsorted(kept, rows)
        of_row = places.astype(np.int32)[nearest]
        of_row[marks == 0] = -1
        found = cls(kept, places, search.n_sampled, metric.state(), of_row, marks, weights)
        if weights is not None:  # so that a heavy row counts though it was not drawn
            means = np.bincount(nearest, weights, len(rows)) / np.bincount(nearest).clip(1)
            weights = means[nearest[kept]]
        return found, replace(data, sample_weight=weights, chunked=False).with_values(X)

    def search(self, X: Features) -> LandmarkSearch:
        """``X`` holds the kept rows."""
        return LandmarkSearch(Metric.from_state(self.metric)(X[self.places]), self.n_sampled)


def read_block(block: Any, first_row: int, columns: Columns) -> Dataset:
    """Check consecutive rows, which may be the user's own."""
    options: dict[str, Any] = {"accept_sparse": True, "keep_float32": True, "allow_nan": True}
    X = read_features(block, "GuidedEAC", first_row=first_row, **options)
    return Dataset(X, columns=columns)


def _read(block: Any, first_row: int, metric: Metric, columns: Columns) -> tuple[Table, Array]:
    """The rows' points, and their hashes, with 0 for an empty row."""
    rows = read_block(block, first_row, columns)
    return metric(rows.X), np.where(rows.empty, np.uint64(0), hash_rows(rows.X))


def _take(chunks: Chunks, rows: Indices, columns: Columns) -> Features:
    return chunks.take_checked(rows, partial(_values, columns=columns))


def _values(block: Any, first_row: int, columns: Columns) -> Features:
    return read_block(block, first_row, columns).X
