"""k-means cells of rounded points, and which pairs of points they bring together."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from eacc._core.types import Array, Floats
from eacc._neighbors.lists import Lists
from eacc._neighbors.points import DensePoints
from eacc._neighbors.quantized.codes import Codes, Frame, spread
from eacc._neighbors.quantized.pairs import Pairs, compare, everyone
from eacc._neighbors.quantized.scan import sum_by_cell

SAMPLE_PER_CELL = 24
_ROUNDS = 2
_MOST_PROBES = 128


class IndexCells:
    """Centres, trained on a sample. A point's *probes* are its nearest cells, its own first."""

    def __init__(self, sample: Codes, n_cells: int, n_jobs: int | None) -> None:
        seeds = sample.table[spread(len(sample), n_cells)]
        self._move_to(sum_by_cell(seeds, np.arange(len(seeds), dtype=np.int32), len(seeds)))
        for _ in range(_ROUNDS):
            homes = nearest_cells(sample, self.codes, 1, n_jobs).points[:, 0]
            sizes = np.bincount(homes, minlength=len(self))
            sums = sum_by_cell(sample.table, homes, len(self))
            self._move_to(sums[sizes > 0] / sizes[sizes > 0, None].astype(np.float32))

    def __len__(self) -> int:
        return len(self._centres)

    def probes_needed(self, codes: Codes, ends: Array, share: float, n_jobs: int | None) -> int:
        """The fewest probes that bring this share of some pairs together, or 0 if it takes many.

        ``ends`` has the two points of each pair. They meet if either probes the other's own cell.
        """
        most, tried = min(len(self) // 4, _MOST_PROBES), 0
        while tried < most:
            tried = min(max(4 * tried, 12), most)
            probes = nearest_cells(codes, self.codes, tried, n_jobs).points[ends]
            meet = (probes == probes[::-1, :, :1]).any(axis=0)
            enough = np.logical_or.accumulate(meet, axis=1).mean(axis=0) >= share
            if enough.any():
                return int(enough.argmax()) + 1
        return 0

    def unpruned_pairs(self, codes: Codes, probes: Lists, reach: Floats) -> Iterator[Pairs]:
        """Each cell with itself and the earlier ones, unless no point of either reaches the other.

        ``reach`` is each point's, in the frame's units.
        """
        homes = probes.points[:, 0]
        members = group(probes.points[:, :1], len(self))
        radii, reaches = np.zeros((2, len(self)))
        np.maximum.at(radii, homes, np.sqrt(probes.lengths[:, 0]) + codes.errors)
        np.maximum.at(reaches, homes, reach)
        radii += self.codes.errors
        for cell, own in enumerate(members):
            upto = slice(cell + 1)
            gaps = np.linalg.norm(self._centres[upto] - self._centres[cell], axis=1) * 0.999
            near = gaps <= radii[upto] + radii[cell] + np.maximum(reaches[upto], reaches[cell])
            yield np.concatenate([members[other] for other in np.flatnonzero(near)]), own

    def _move_to(self, centres: Array) -> None:
        self._centres = centres
        frame = Frame(np.zeros(centres.shape[1]), 1.0)
        self.codes = Codes(Codes.of(DensePoints(centres), frame).table)


def nearest_cells(codes: Codes, centres: Codes, n_probes: int, n_jobs: int | None) -> Lists:
    """Each point's probes, with the estimated d² to their centres."""
    lists = Lists(len(codes), min(n_probes, len(centres)), estimated=True, n_jobs=n_jobs)
    return compare(codes, centres, [(everyone(codes), everyone(centres))], lists, n_jobs)


def group(cells: Array, n_cells: int) -> list[Array]:
    """For each cell, the rows of a table of cells that name it."""
    offsets = np.arange(len(cells) + 1) * cells.shape[1]
    named = np.ones(cells.size, dtype=bool), cells.ravel(), offsets
    by_cell = sparse.csr_array(named, shape=(len(cells), n_cells)).tocsc()
    return np.split(by_cell.indices.astype(np.int32, copy=False), by_cell.indptr[1:-1])
