"""Each row's nearest rows: the neighbour graph, and the search of new rows for `predict`."""

from typing import NamedTuple

import numpy as np

from eacc._core.inputs.dataset import Dataset
from eacc._core.parallel import map_blocks, progress_bar
from eacc._core.types import Array, Features, Floats, Indices
from eacc._neighbors.balls import Balls
from eacc._neighbors.brute import BruteIndex, WideSearch, wide_search
from eacc._neighbors.index import Index
from eacc._neighbors.lists import Lists
from eacc._neighbors.points import DensePoints, Points, as_points
from eacc._neighbors.quantized.search import COVERAGE
from eacc._neighbors.search import arrange, block_size, choose_index
from eacc._neighbors.tree import Tree, spatial_order

_MOST_EXACT_ROWS = 10_000  # up to here the exact graph takes at most about twice as long
_FAR = 2.0**480  # from here all the fitted points are equally near, and squares are still finite


class Neighbors(NamedTuple):
    """Each query's neighbours, nearest first, and the earlier row first in a tie.

    If float32 could not hold the typical length, all are scaled by one power of two.
    """

    indices: Array  # int32
    lengths: Array  # squared distances, as float32

    @classmethod
    def of(cls, indices: Array, lengths: Array, exponent: int) -> "Neighbors":
        """From lengths, which it overwrites, between points scaled by ``2**exponent``."""
        last, shift = lengths[:, -1], -2 * exponent
        if last.any():
            typical = int(np.frexp(np.median(last[last > 0]))[1])
            shift = shift if abs(typical + shift) < 64 else -typical
        with np.errstate(over="ignore"):
            np.ldexp(lengths, shift, out=lengths)
        return cls(indices, lengths.clip(max=np.finfo(np.float32).max, out=lengths).astype("f4"))


def neighbor_graph(
    points: Features,
    k: int,
    *,
    exact: bool | None = None,
    coverage: float = COVERAGE,
    distinct: Indices | None = None,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Neighbors:
    """Each row's ``k`` nearest other rows, the same for every ``n_jobs`` and CPU.

    Unless ``exact``, it finds about the share ``coverage`` of them. ``None`` is exact for up to
    10,000 rows. Given the positions of some ``distinct`` rows, it is the graph of those alone, with
    no copy made.
    """
    n_rows = points.shape[0] if distinct is None else len(distinct)
    if not 0 < k < n_rows:
        raise ValueError(f"Each of {n_rows} rows cannot have {k} neighbours.")
    if distinct is None:
        kept, stand_in = _without_spare_copies(Dataset(points), k + 1)
    else:
        kept = stand_in = distinct
    exact = len(kept) <= _MOST_EXACT_ROWS if exact is None else exact
    sites = as_points(points).take(kept)
    search = _open_search(sites, k, 1 if exact else coverage, n_jobs)
    lists = search.among_themselves(k, n_jobs, verbose)
    del search
    indices, lengths = Neighbors.of(lists.points, lists.lengths, sites.exponent)
    if len(kept) == len(stand_in):
        return Neighbors(indices, lengths)
    return Neighbors(kept.astype(np.int32)[indices[stand_in]], lengths[stand_in])


class NearestRows:
    """An exact index of fitted rows, or of those ``among`` them. Of equal rows it has the first."""

    def __init__(self, X: Features, among: Indices | None = None) -> None:
        self._rows = Dataset(X).first_row
        if among is not None:
            self._rows = np.intersect1d(self._rows, among, assume_unique=True)
        self._sites = as_points(X).take(self._rows)
        self._search = _open_search(self._sites, 1, coverage=1)

    def find(self, X: Features, n_jobs: int | None) -> Indices:
        """The position of the nearest fitted row to each row of X."""
        return self.neighbors(X, 1, n_jobs).indices[:, 0].astype(np.intp)

    def neighbors(self, X: Features, k: int, n_jobs: int | None) -> Neighbors:
        """The ``k`` nearest distinct fitted rows to each row of X, or all if there are fewer."""
        lists = self.lists(X, k, n_jobs)
        indices = self._rows[lists.points].astype(np.int32)
        return Neighbors.of(indices, lists.lengths, self._sites.exponent)

    def lists(self, X: Features, k: int = 1, n_jobs: int | None = 1) -> Lists:
        """The same as numbers among the distinct rows, with the lengths of the scaled points."""
        return self._search.find(as_points(X, like=self._sites), min(k, len(self._rows)), n_jobs)


def weighted_hosts(
    points: Features, weights: Floats, n_jobs: int | None
) -> tuple[Indices, Indices]:
    """The rows of some weight, and for every row which of those it is, or else is nearest to."""
    kept, hosts = np.flatnonzero(weights), np.cumsum(weights > 0) - 1
    if len(weightless := np.flatnonzero(weights == 0)):
        hosts[weightless] = NearestRows(points[kept]).find(points[weightless], n_jobs)
    return kept, hosts


class _TreeSearch:
    """Lists of nearest points, read off the balls of an index whose sites are a `Tree`."""

    def __init__(self, index: Index, tree: Tree) -> None:
        self._index, self._tree = index, tree
        self._ones = np.ones(len(self._tree), dtype=np.int32)

    def among_themselves(self, k: int, n_jobs: int | None, verbose: bool) -> Lists:
        lists = Lists(len(self._tree), k, own=True)
        return self._fill(lists, self._tree, self._tree.order, n_jobs, verbose)

    def find(self, queries: Points, k: int, n_jobs: int | None) -> Lists:
        assert isinstance(queries, DensePoints)
        coordinates = queries.coordinates().clip(-_FAR, _FAR)
        order = spatial_order(coordinates)
        return self._fill(Lists(len(order), k), DensePoints(coordinates[order]), order, n_jobs)

    def _fill(
        self,
        lists: Lists,
        queries: Points,
        numbers: Indices,
        n_jobs: int | None,
        verbose: bool = False,
    ) -> Lists:
        def search(start: int, stop: int) -> None:
            balls = Balls(self._ones, lists.k - (not lists.own), stop - start)
            self._index.propose(queries, start, stop, balls)
            lists.add_balls(queries, start, numbers, self._tree, self._tree.order, *balls.arrays())

        with progress_bar("Neighbours", len(queries), verbose) as bar:
            map_blocks(search, len(queries), block_size(self._index, lists.k), n_jobs, bar=bar)
        return lists


def _open_search(
    sites: Points, k: int, coverage: float, n_jobs: int | None = 1
) -> "_TreeSearch | WideSearch":
    arranged, _ = arrange(sites)
    if isinstance(arranged, Tree):
        ones = np.ones(len(sites), dtype=np.int32)
        index = choose_index(arranged, ones, k, "auto" if coverage == 1 else "approximate")
        if not isinstance(index, BruteIndex):  # which would read its balls off such lists
            return _TreeSearch(index, arranged)
    return wide_search(sites, coverage, n_jobs)


def _without_spare_copies(rows: Dataset, most: int) -> tuple[Indices, Indices]:
    """The first ``most`` rows of each point, and for each row which of those stands in for it."""
    n = len(rows.point_of_row)
    if rows.counts.max() <= most:
        return np.arange(n), np.arange(n)
    order = np.argsort(rows.point_of_row, kind="stable")
    lasts = np.repeat(np.cumsum(rows.counts) - rows.counts + most - 1, rows.counts)
    stand_in = np.empty(n, dtype=np.intp)
    stand_in[order] = order[np.minimum(np.arange(n), lasts)]
    return np.unique(stand_in, return_inverse=True)
