"""The exact and the approximate search among dense points."""

from collections.abc import Iterable, Iterator

import numpy as np

from eacc._core.parallel import progress_bar
from eacc._core.types import Array, Floats
from eacc._neighbors.lists import EMPTY, Lists
from eacc._neighbors.points import DensePoints, Points, as_points
from eacc._neighbors.quantized.cells import SAMPLE_PER_CELL, IndexCells, group, nearest_cells
from eacc._neighbors.quantized.codes import Codes, Frame, spread
from eacc._neighbors.quantized.pairs import Pairs, compare, everyone, measure

# The share of the true neighbours that the probes must find. It is above the promised recall of
# 0.97, since rounding loses a few more, and the sample that checks it errs by about 0.004.
COVERAGE = 0.985
CHECKED_POINTS = 256

_FIRST_PROBES = 2  # that give the exact search its first radii
_EXACT_CELL_SIZE = 256
_QUERY_PROBES = 4


def count_cells(n: int, k: int) -> int:
    """About 2√n, which balances the cost of choosing cells with that of scanning them."""
    return max(1, min(int(2 * n**0.5), n // (2 * k)))


class QuantizedSearch:
    """Scans pairs of codes. `find` is exact, as `among_themselves` is at ``coverage`` 1."""

    def __init__(self, points: DensePoints, coverage: float, n_jobs: int | None) -> None:
        self.exact, self._coverage, self._frame = coverage == 1, coverage, Frame.around(points)
        self._codes = Codes.of(points, self._frame, n_jobs)

    def find(self, queries: Points, k: int, n_jobs: int | None) -> Lists:
        """The lists of each query's ``k`` nearest points."""
        assert isinstance(queries, DensePoints)
        codes = Codes.of(queries, self._frame, n_jobs)
        return find_exactly(codes, self._codes, k, n_jobs)

    def among_themselves(self, k: int, n_jobs: int | None, verbose: bool = False) -> Lists:
        """The lists of each point's ``k`` nearest others."""
        lists = None if self.exact else self._approximately(k, n_jobs, verbose)
        return lists or self._exactly(k, n_jobs, verbose)

    def _exactly(self, k: int, n_jobs: int | None, verbose: bool) -> Lists:
        """Take radii from the nearest cells, and then scan every pair that might be within them."""
        codes = self._codes
        n_cells = min(count_cells(len(codes), k), len(codes) // _EXACT_CELL_SIZE + 1)
        cells = self._train(n_cells, n_jobs)
        probes = nearest_cells(codes, cells.codes, min(_FIRST_PROBES, n_cells // 8 + 1), n_jobs)
        lists = self._probe(*_visits(probes.points, len(cells)), k, k, n_jobs, False)
        pairs = cells.unpruned_pairs(codes, probes, np.sqrt(lists.lengths[:, -1]) * codes.unit)
        pairs = _counted(pairs, len(cells), verbose)
        return compare(codes, codes, pairs, lists, n_jobs, mutual=True)

    def _approximately(self, k: int, n_jobs: int | None, verbose: bool) -> Lists | None:
        """Probe as many cells as a sample needs, or give up if an exact search costs no more."""
        codes = self._codes
        if len(codes) < 4 * CHECKED_POINTS:
            return None
        cells = self._train(count_cells(len(codes), k), n_jobs)
        sample = spread(len(codes), CHECKED_POINTS, seed=1)
        truth = find_exactly(codes.take(sample), codes, k + 1, n_jobs)
        involved, ends = true_pairs(sample, truth.points)
        n_probes = cells.probes_needed(codes.take(involved), ends, self._coverage, n_jobs)
        if not n_probes:
            return None
        members, visitors = _visits(
            nearest_cells(codes, cells.codes, n_probes, n_jobs).points, len(cells)
        )
        lists = self._probe(members, visitors, k + k // 4 + 1, k, n_jobs, verbose)
        if np.mean(lists.lengths[sample] > truth.lengths[:, -1:]) > (1 - self._coverage) * 4 / 3:
            # The codes are too coarse to rank the neighbours, so let them only rule pairs out.
            pairs = zip(members + visitors, members + members, strict=True)
            compare(codes, codes, pairs, lists, n_jobs, mutual=True)
        if len(short := np.flatnonzero(lists.points[:, -1] == EMPTY)):
            found = find_exactly(codes.take(short), codes, k + 1, n_jobs)
            lists.add(short, found.points, found.lengths)
        return lists

    def _train(self, n_cells: int, n_jobs: int | None) -> IndexCells:
        sample = spread(len(self._codes), SAMPLE_PER_CELL * n_cells)
        return IndexCells(Codes(self._codes.table[sample]), n_cells, n_jobs)

    def _probe(
        self,
        members: list[Array],
        visitors: list[Array],
        n_candidates: int,
        k: int,
        n_jobs: int | None,
        verbose: bool,
    ) -> Lists:
        """Find each point's best candidates by their estimates, and measure those."""
        codes = self._codes
        estimates = Lists(len(codes), n_candidates, own=True, estimated=True, n_jobs=n_jobs)
        compare(codes, codes, zip(members, members, strict=True), estimates, n_jobs)
        pairs = _counted(zip(visitors, members, strict=True), len(members), verbose)
        compare(codes, codes, pairs, estimates, n_jobs, mutual=True)
        candidates = estimates.points
        del estimates
        return measure(codes, candidates, np.concatenate(members), k, n_jobs)


class CellSearch:
    """The nearest point in a query's nearest cells, and among those from ``n_in_cells`` on."""

    def __init__(self, X: Array, n_in_cells: int) -> None:
        self._like = as_points(X[:n_in_cells])
        assert isinstance(self._like, DensePoints)
        self._frame = Frame.around(self._like)
        self._codes = self._round(X)
        in_cells = Codes(self._codes.table[:n_in_cells])
        self._rest = everyone(self._codes)[n_in_cells:]
        centres = IndexCells(in_cells, count_cells(n_in_cells, _QUERY_PROBES), 1).codes
        homes = nearest_cells(in_cells, centres, 1, 1).points
        filled = np.unique(homes)
        self._centres = centres.take(filled)
        self._members = group(np.searchsorted(filled, homes), len(filled))

    def find(self, X: Array) -> Lists:
        codes = self._round(X)
        probes = nearest_cells(codes, self._centres, _QUERY_PROBES, 1).points
        own, visitors = _visits(probes, len(self._centres))
        pairs = list(zip(own + visitors, 2 * self._members, strict=True))
        pairs.append((everyone(codes), self._rest))
        return compare(codes, self._codes, pairs, Lists(len(codes), 1), 1)

    def _round(self, X: Array) -> Codes:
        return Codes.of(DensePoints(X, self._like.exponent), self._frame)


def find_exactly(
    queries: Codes, sites: Codes, k: int, n_jobs: int | None, within: Floats | float = np.inf
) -> Lists:
    """Each query's ``k`` nearest sites. A sample goes first, in case the sites come sorted."""
    asking, first = everyone(queries), spread(len(sites), len(sites) // 32 + 1).astype(np.int32)
    pairs = [(asking, first), (asking, np.delete(everyone(sites), first))]
    lists = Lists(len(queries), k, n_jobs=n_jobs, within=within)
    return compare(queries, sites, pairs, lists, n_jobs)


def true_pairs(sample: Array, nearest: Array) -> tuple[Array, Array]:
    """The sampled points and their neighbours, and each such pair as two positions among those."""
    pairs = np.stack([sample.repeat(nearest.shape[1] - 1), nearest[:, 1:].ravel()])
    involved, ends = np.unique(pairs, return_inverse=True)
    return involved, ends.reshape(2, -1)


def _visits(probes: Array, n_cells: int) -> tuple[list[Array], list[Array]]:
    """Each cell's own points, and the other points that probe it."""
    return group(probes[:, :1], n_cells), group(probes[:, 1:], n_cells)


def _counted(pairs: Iterable[Pairs], total: int, verbose: bool) -> Iterator[Pairs]:
    with progress_bar("Neighbours", total, verbose) as bar:
        for pair in pairs:
            yield pair
            bar.update()
