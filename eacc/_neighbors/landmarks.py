"""Landmarks: some thousand rows that stand for all the others, and each row's nearest one.

Most are a random sample. That gives a rare group few or none, so the rows that lie where the
sample is sparsest are searched for groups, and each of those gets landmarks of its own.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from eacc._core.inputs.chunks import Chunks
from eacc._core.inputs.labels import first_rows
from eacc._core.memory import return_freed_memory
from eacc._core.structures.equal_rows import number_distinct
from eacc._core.structures.union_find import components
from eacc._core.types import Array, Floats, Indices
from eacc._neighbors.lists import Lists
from eacc._neighbors.nearest import NearestRows, neighbor_graph
from eacc._neighbors.points import as_points
from eacc._neighbors.quantized.codes import spread
from eacc._neighbors.quantized.search import CellSearch

# From a block and its first row to points, and to any marks that the caller wants of the rows.
Embedding = Callable[[Any, int], tuple[Array, Array]]

_MOST_TREE_AXES = 6
_ENOUGH = 16  # landmarks of a group, for it to hold most of their neighbours
_SMALLEST_GROUP = 10  # rows; fewer are outliers
_SPARSEST = 0.02  # of the rows are searched for groups, but no more than the sample has


class LandmarkSearch:
    """Finds a point's nearest landmark: exactly among few axes, and otherwise nearly always.

    The result for a point depends on no other point. Only the landmarks are pickled.
    """

    def __init__(self, points: Array, n_sampled: int) -> None:
        self.points, self.n_sampled = points, n_sampled  # those of rare groups come last

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.points, self.n_sampled)

    def find(self, points: Array) -> tuple[Array, Floats]:
        """Each point's landmark as int32, and the squared distance to it, as `squares` gives it."""
        nearest = self._search(points).points[:, 0].copy()
        return nearest, self.squares(points, self.points[nearest])

    def squares(self, points: Array, others: Array) -> Floats:
        """Squared distances, which are scaled if the points are float64, so as to stay finite."""
        with np.errstate(over="ignore"):
            offsets = (points - others).astype(np.float64, copy=False)
            offsets *= self._scale
            return np.einsum("ij,ij->i", offsets, offsets)

    @cached_property
    def _scale(self) -> float:
        return 2.0 ** as_points(self.points[: self.n_sampled]).exponent

    @cached_property
    def _search(self) -> Callable[[Array], Lists]:
        if self.points.shape[1] <= _MOST_TREE_AXES:
            return NearestRows(self.points).lists
        return CellSearch(self.points, self.n_sampled).find


def draw_rows(n_rows: int, count: int, seed: int, weights: Floats | None = None) -> Indices:
    """Up to ``count`` random rows of some weight, in rising order."""
    if weights is None:
        return spread(n_rows, count, seed)
    rows = np.flatnonzero(weights)
    return rows[spread(len(rows), count, seed)]


def find_landmarks(
    chunks: Chunks,
    embed: Embedding,
    rows: Indices,
    sample: Array,
    weights: Floats | None = None,
    n_jobs: int | None = None,
) -> tuple[LandmarkSearch, Indices, Array, Array]:
    """The landmarks, the row of each, and each row's landmark and mark, from one pass.

    ``rows`` come from `draw_rows`, and ``sample`` is their points. The landmarks are distinct, and
    at most a quarter more than the sample. None is a row of weight 0.
    """
    rows, sample = _distinct(rows, sample)
    search = LandmarkSearch(sample, len(sample))
    radii = np.zeros(len(sample))
    if len(sample) > _ENOUGH:
        ends = neighbor_graph(sample, _ENOUGH, n_jobs=n_jobs).indices[:, -1]
        radii = search.squares(sample, sample[ends])
    limit = np.quantile(radii, 1 - min(_SPARSEST, len(rows) / len(chunks)))

    blocks = chunks.map("Landmarks", _assign, embed, search, radii, limit)
    of_row, marks, far, points, gaps = map(np.concatenate, zip(*blocks, strict=True))
    del blocks
    return_freed_memory()
    counting = np.arange(len(far)) if weights is None else np.flatnonzero(weights[far])
    least_gap = (2 * limit**0.5 - np.median(radii) ** 0.5) ** 2
    groups = _rare_groups(search, points[counting], gaps[counting], least_gap, n_jobs)
    if not groups:
        return search, rows, of_row, marks
    budget = max(len(rows) // 4, 2 * _ENOUGH)
    each = int(np.clip(budget // len(groups), _ENOUGH, 2 * _ENOUGH))
    added = counting[np.concatenate([group[spread(len(group), each)] for group in groups])[:budget]]
    rows, landmarks = _distinct(np.append(rows, far[added]), np.vstack([sample, points[added]]))
    search = LandmarkSearch(landmarks, len(sample))
    of_row[far] = search.find(points)[0]
    return search, rows, of_row, marks


def _distinct(rows: Indices, points: Array) -> tuple[Indices, Array]:
    first = first_rows(number_distinct(points))
    return rows[first], points[first]


def _assign(
    block: Any,
    first_row: int,
    embed: Embedding,
    search: LandmarkSearch,
    radii: Floats,
    limit: float,
) -> tuple[Array, Array, Indices, Array, Floats]:
    """Each row's landmark; and the number, point and gap of the rows whose gap is over the limit.

    A row's *gap* is about its squared distance from any part of the sample that has enough points.
    """
    points, marks = embed(block, first_row)
    nearest, lengths = search.find(points)
    gaps = np.maximum(lengths, radii[nearest])
    far = np.flatnonzero(gaps > limit)
    return nearest, marks, first_row + far, points[far], gaps[far]


def _rare_groups(
    search: LandmarkSearch, points: Array, gaps: Floats, least_gap: float, n_jobs: int | None
) -> list[Indices]:
    """The sets of mutual neighbours whose mean gap is large, the tightest for their gap first.

    The tail of a large cluster is no such set, since most of it lies where the gaps are small.
    """
    if len(points) < _SMALLEST_GROUP:
        return []
    ends = neighbor_graph(points, _SMALLEST_GROUP - 1, n_jobs=n_jobs).indices
    own = np.arange(len(points))
    firsts, places = np.nonzero((ends[ends] == own[:, None, None]).any(axis=2))
    labels = components(len(points), np.column_stack([firsts, ends[firsts, places]]))
    sizes = np.bincount(labels)
    gap = np.bincount(labels, gaps) / sizes
    lengths = search.squares(points, points[ends[:, -1]])
    looseness = np.bincount(labels, lengths) / sizes / gap
    found = np.flatnonzero((sizes >= _SMALLEST_GROUP) & (gap > least_gap) & (looseness < 1))
    members = np.split(np.argsort(labels, kind="stable"), np.cumsum(sizes))
    return [members[label] for label in found[np.argsort(looseness[found], kind="stable")]]
