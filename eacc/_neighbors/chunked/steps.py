"""The work on one chunk or one group of cells, wherever it runs.

A row's code and probes depend on that row alone, and merged lists do not depend on who found
what. So neither the chunks, nor the groups, nor the workers can change the graph.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from eacc._core.inputs.chunks import Chunks
from eacc._core.inputs.features import read_features
from eacc._core.types import Array, Floats, Indices
from eacc._neighbors.lists import EMPTY, Lists
from eacc._neighbors.metrics import embed
from eacc._neighbors.points import DensePoints
from eacc._neighbors.quantized.cells import group, nearest_cells
from eacc._neighbors.quantized.codes import Codes, Frame
from eacc._neighbors.quantized.pairs import compare
from eacc._neighbors.quantized.search import find_exactly


class Found(NamedTuple):
    """Candidates for some rows, as in `Lists`."""

    rows: Indices
    points: Array
    lengths: Array


def read_chunk(chunk: Array, first_row: int, metric: str) -> Array:
    """Check and embed consecutive rows."""
    rows = read_features(chunk, "EAC", keep_float32=True, first_row=first_row)
    return embed(rows, metric, first_row)


def take_points(chunks: Chunks, metric: str, rows: Indices) -> Array:
    """Some rows, checked and embedded."""
    return chunks.take_checked(rows, partial(read_chunk, metric=metric))


@dataclass(frozen=True)
class Reader:
    """How a row becomes a point and a code."""

    metric: str
    exponent: int
    frame: Frame

    def codes(self, embedded: Array) -> Codes:
        return Codes.of(DensePoints(embedded, self.exponent), self.frame)


def search_chunk(
    chunk: Array, first_row: int, reader: Reader, queries: Array, k: int, within: Floats
) -> tuple[Found, Array]:
    """The ``k`` nearest rows of a chunk to each embedded query, as far as they are within a d².

    With them comes the table of their codes, in order of row.
    """
    sites = reader.codes(read_chunk(chunk, first_row, reader.metric))
    lists = find_exactly(reader.codes(queries), sites, k, 1, within)
    found = lists.points != EMPTY
    points = np.where(found, first_row, 0).astype(np.int32) + lists.points
    table = sites.table[np.unique(lists.points[found])]
    return Found(np.arange(len(queries)), points, lists.lengths), table


@dataclass(frozen=True)
class Plan:
    """What a sample decided. A *group* is some neighbouring cells, which one task scans."""

    reader: Reader
    k: int
    centres: Codes
    n_probes: int
    group_of_cell: Array
    measured: bool  # whether the rows themselves must travel, since their codes are too coarse

    def probes(self, codes: Codes) -> Array:
        return nearest_cells(codes, self.centres, self.n_probes, 1).points

    def rows_by_group(self, probes: Array) -> list[Array]:
        """For each group, the rows that probe any of its cells, in order."""
        named = group(self.group_of_cell[probes], self.group_of_cell.max() + 1)
        return [np.unique(rows) for rows in named]

    def scan(
        self, number: int, rows: Indices, probes: Array, data: Array, n_jobs: int | None = 1
    ) -> Found:
        """Compare a group's cells with the rows that probe them.

        The rows are in order. ``data`` is their table of codes, or if ``measured``, themselves.
        """
        if self.measured:
            points = DensePoints(data, self.reader.exponent)
            codes = Codes.of(points, Frame.around(points), n_jobs)
        else:
            codes = Codes(data)
        members = group(probes[:, :1], len(self.centres))
        visitors = group(probes[:, 1:], len(self.centres))
        cells = np.flatnonzero(self.group_of_cell == number)
        lists = Lists(len(rows), self.k, own=True, estimated=not self.measured, n_jobs=n_jobs)
        for queries in members, visitors:
            pairs = [(queries[cell], members[cell]) for cell in cells]
            mutual = self.measured or queries is visitors
            compare(codes, codes, pairs, lists, n_jobs, mutual=mutual)
        numbers = np.append(rows, EMPTY).astype(np.int32)
        unit = 1 if self.measured else self.reader.frame.unit
        return Found(rows, numbers.take(lists.points, mode="clip"), lists.lengths / unit / unit)
