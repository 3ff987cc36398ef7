"""Several ways to measure the distance between rows. The answers decide which ones count."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import pdist

from eacc._core.inputs.columns import Columns
from eacc._core.parallel import map_blocks
from eacc._core.types import Features, Floats, Indices
from eacc._guided import settings
from eacc._guided.arithmetic import Table, block_size, divide, sample
from eacc._guided.features.encoding import (
    Encoding,
    SparseEncoding,
    fit_encoding,
    principal_axes,
    restore_encoding,
)
from eacc._guided.features.weights import count_levels

_ALIKE = 0.05  # views whose distances differ by less than this share are not worth having twice


@dataclass(frozen=True, eq=False)
class View:
    """A linear map of the columns, under which the rows have a root mean square norm of 1."""

    matrix: Table
    by_direction: bool  # in many dimensions a row's length says little, so it is set to 1

    @classmethod
    def of(cls, matrix: Table, typical: Table, by_direction: bool) -> Self:
        size = np.linalg.norm(typical @ matrix.astype(np.float32)) / np.sqrt(len(typical))
        return cls((matrix / (size or 1)).astype(np.float32), by_direction)

    def transform(self, columns: Table) -> Table:
        return self.even_out(columns @ self.matrix)

    def even_out(self, points: Table) -> Table:
        """Give points of usual length a length of 1, in place, if the view is by direction."""
        if self.by_direction:  # but far rows stay far, and rows at the centre stay there
            points /= np.sqrt(np.einsum("ij,ij->i", points, points)).clip(0.5, 2)[:, None]
        return points


@dataclass(frozen=True)
class Metric:
    """The map from the user's rows to the points of one view."""

    encoding: Encoding
    view: View

    def __call__(self, X: Features, n_jobs: int | None = 1, rows: Indices | None = None) -> Table:
        rows = np.arange(X.shape[0]) if rows is None else rows
        return _embed(X, rows, self.encoding, [self.view], n_jobs)[0]

    def state(self) -> dict[str, Any]:
        return {"columns": dict(vars(self.encoding)), "view": dict(vars(self.view))}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(restore_encoding(state["columns"]), View(**state["view"]))

    def importances(self, X: Features) -> Floats:
        """Each input column's share of the squared distances between rows, were they unrelated."""
        encoding, matrix = self.encoding, self.view.matrix.astype(np.float64)
        if isinstance(encoding, SparseEncoding):
            source, variances = encoding.used, encoding.input_variances(X)
            matrix = encoding.axes @ matrix
        else:
            source, variances = encoding.source, encoding.typical(X).var(axis=0)
        parts = np.bincount(source, variances * np.square(matrix).sum(axis=1), X.shape[1])
        return parts / parts.sum() if parts.any() else np.full(len(parts), 1 / len(parts))


class Views:
    """The views of some rows, by name. Of views that hardly differ, one stands for all.

    ``raw`` has the user's units, and ``ranged`` gives each feature the same range. ``damped`` and
    ``white`` are ``ranged``, whitened to two degrees. Wide rows have only the ``main`` view and
    the first of those. The last that there is, is also called ``whitened``.
    """

    def __init__(self, X: Features, columns: Columns) -> None:
        categorical = np.isin(np.arange(X.shape[1]), list(columns.categories))
        self.encoding = encoding = fit_encoding(X, categorical)
        self._typical = typical = encoding.typical(X)
        self._n_axes = settings.MOST_AXES * (1 + isinstance(encoding, SparseEncoding))

        variances, axes = principal_axes(typical * encoding.weights, self._n_axes)
        ranged = encoding.weights[:, None] * axes
        self.main = View.of(ranged, typical, encoding.by_direction)
        self.named = {"ranged": self.main}
        damped, white = (
            divide(ranged, np.sqrt(variances + floor * variances.mean()))
            for floor in settings.WHITENING
        )
        matrices = {"damped": damped}
        if not encoding.by_direction:
            raw = self._rescaling(encoding.weights * encoding.sizes)
            matrices = {"raw": raw, "damped": damped, "white": white}
        for name, matrix in matrices.items():
            self.whitened = self.named[name] = self._first_alike(matrix)

    @cached_property
    def has_layers(self) -> bool:
        """Whether discrete columns count enough to leave gaps, which are no sign of clusters."""
        discrete = count_levels(self._typical) <= settings.MOST_LEVELS
        variances = self._typical.var(axis=0) * self.encoding.weights**2
        return bool(variances @ discrete > settings.LAYERED * variances.sum())

    def embed(
        self, X: Features, rows: Indices, views: list[View], n_jobs: int | None
    ) -> list[Table]:
        """These rows of X in each view. No more than a block of X is ever copied."""
        return _embed(X, rows, self.encoding, views, n_jobs)

    def relevant(self, X: Features, memberships: Table) -> View | None:
        """The view that stretches each column by how well it separates these rows' clusters.

        Wide rows have none unless some columns stand out, which those of embeddings do not.
        """
        columns = self.encoding.transform(X)
        centred = columns - columns.mean(axis=0)
        between = divide((memberships.T @ centred) ** 2, memberships.sum(axis=0)[:, None])
        explained = divide(between.sum(axis=0), np.square(centred).sum(axis=0)).clip(0, 1)
        if self.main.by_direction and explained.max() < settings.STANDS_OUT * np.median(explained):
            return None
        relevance = np.sqrt(explained / (1.1 - explained))  # the tenth bounds a perfect column
        best = np.argsort(-relevance, kind="stable")[: self._n_axes]
        matrix = np.zeros((len(relevance), len(best)))
        matrix[best, np.arange(len(best))] = divide(relevance, self._typical.std(axis=0))[best]
        return self._first_alike(matrix) if matrix.any() else None

    def _rescaling(self, factors: Table) -> Table:
        factors = factors.astype(np.float32)
        if len(factors) <= self._n_axes:
            return np.diag(factors)
        return factors[:, None] * principal_axes(self._typical * factors, self._n_axes)[1]

    def _first_alike(self, matrix: Table) -> View:
        view = View.of(matrix, self._typical, self.main.by_direction)
        some = self._typical[sample(128, len(self._typical))]
        some = np.vstack([some, np.zeros_like(some[:1])])  # the centre, in case there is one row
        own = pdist(view.transform(some))
        for other in dict.fromkeys(self.named.values()):
            differences = own - pdist(other.transform(some))
            if differences @ differences <= len(own) * (_ALIKE * np.median(own)) ** 2:
                return other
        return view


def _embed(
    X: Features, rows: Indices, encoding: Encoding, views: list[View], n_jobs: int | None
) -> list[Table]:
    tables = [np.empty((len(rows), view.matrix.shape[1]), np.float32) for view in views]

    def fill(start: int, stop: int) -> None:
        block = encoding.transform(X[rows[start:stop]])
        for view, table in zip(views, tables, strict=True):
            table[start:stop] = view.transform(block)

    map_blocks(fill, len(rows), block_size(len(encoding.centre)), n_jobs)
    return tables
