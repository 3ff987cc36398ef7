"""Several ways to measure the distance between rows. The answers decide which ones count."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import issparse
from scipy.spatial.distance import pdist

from eacc._core.parallel import map_blocks
from eacc._core.types import Features, Indices
from eacc._guided import settings
from eacc._guided.arithmetic import Table, block_size, divide, sample
from eacc._guided.features.columns import Columns, find_present, fit_columns, principal_axes
from eacc._guided.features.discrete import weigh_columns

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
            lengths = np.sqrt(np.einsum("ij,ij->i", points, points))
            points /= lengths.clip(1 / settings.USUAL_LENGTH, settings.USUAL_LENGTH)[:, None]
        return points


class Views:
    """The views of some features, by name. Of views that hardly differ, one stands for all.

    ``raw`` has the user's units, and ``ranged`` gives each feature the same range. ``damped`` and
    ``white`` are ``ranged``, whitened to two degrees.
    """

    def __init__(self, X: Features) -> None:
        self.columns = fit_columns(X)
        self._typical = typical = self.columns.typical(X)
        self.is_wide = X.shape[1] > settings.MOST_AXES
        self._n_axes = settings.MOST_SPARSE_AXES if issparse(X) else settings.MOST_AXES
        weights = weigh_columns(typical, find_present(X, self.columns))
        self._spreads = typical.std(axis=0)

        variances, axes = principal_axes(typical * weights, self._n_axes)
        units = weights * divide(self.columns.ranges, self.columns.ranges.max())
        matrices = {"ranged": weights[:, None] * axes, "raw": self._rescaling(units)}
        for name, floor in settings.WHITENING.items():
            matrices[name] = divide(
                matrices["ranged"], np.sqrt(variances + floor * variances.mean())
            )
        self.named: dict[str, View] = {}
        for name, matrix in matrices.items():
            self.named[name] = self._first_alike(View.of(matrix, typical, self.is_wide))

    def relevant(self, columns: Table, memberships: Table) -> View | None:
        """The view that stretches each column by how well it separates these rows' clusters.

        Wide rows have none unless some columns stand out, which those of embeddings do not.
        """
        centred = columns - columns.mean(axis=0, dtype=np.float64)
        between = divide((memberships.T @ centred) ** 2, memberships.sum(axis=0)[:, None])
        explained = divide(between.sum(axis=0), np.square(centred).sum(axis=0))
        if self.is_wide and explained.max() < settings.STANDS_OUT * np.median(explained):
            return None
        relevance = np.sqrt(explained / (1.1 - explained))  # the tenth bounds a perfect column
        best = np.argsort(-relevance, kind="stable")[: self._n_axes]
        matrix = np.zeros((len(relevance), len(best)))
        matrix[best, np.arange(len(best))] = divide(relevance, self._spreads)[best]
        return self._first_alike(View.of(matrix, self._typical, self.is_wide))

    def _rescaling(self, factors: Table) -> Table:
        factors = factors.astype(np.float32)
        if len(factors) <= self._n_axes:
            return np.diag(factors)
        return factors[:, None] * principal_axes(self._typical * factors, self._n_axes)[1]

    def _first_alike(self, view: View) -> View:
        some = self._typical[sample(128, len(self._typical))]
        some = np.vstack([some, np.zeros_like(some[:1])])  # the centre, in case there is one row
        own = pdist(view.transform(some))
        for other in dict.fromkeys(self.named.values()):
            differences = own - pdist(other.transform(some))
            if differences @ differences <= len(own) * (_ALIKE * np.median(own)) ** 2:
                return other
        return view


def embed(
    X: Features, rows: Indices, columns: Columns, views: list[View], n_jobs: int | None
) -> list[Table]:
    """These rows of X in each view. No more than a block of X is ever copied."""
    tables = [np.empty((len(rows), view.matrix.shape[1]), np.float32) for view in views]

    def fill(start: int, stop: int) -> None:
        block = columns.transform(X[rows[start:stop]])
        for view, table in zip(views, tables, strict=True):
            table[start:stop] = view.transform(block)

    map_blocks(fill, len(rows), block_size(len(columns.centre)), n_jobs)
    return tables
