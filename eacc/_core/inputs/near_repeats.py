"""Rows that differ only by rounding, as when an encoder meets one text in several batches.

Left apart, they fill each other's neighbourhoods and cut themselves off from the other rows.
"""

import math
from collections.abc import Iterable, Iterator

import numpy as np
from scipy import sparse

from eacc._core.inputs.labels import first_rows
from eacc._core.structures.equal_rows import number_distinct
from eacc._core.structures.union_find import components
from eacc._core.types import Array, Features, Floats, Indices

_ROUNDING = 0.01  # of a column's range, which admits noise of 1e-4 in embeddings of unit length
_CLEARANCE = 4  # tolerances around near repeats that must hold no other row
_FEWEST_REPEATS = 4  # fewer crowd no neighbourhood, and may be close by chance
_FEWEST_POINTS = 16  # fewer groups, however tight, are clusters that may have parts

_GRID_COLUMNS = 16
_CELL = 16  # tolerances
_SHIFTS = (np.arange(6) + 0.5) / 6  # of a grid, in cells: one catches what another's wall divides
_BLOCK_VALUES = 2**16


def equalize_near_repeats(X: Features, discrete: Iterable[int] = ()) -> None:
    """Overwrite each group of near repeats with its first row, in linear time.

    They are several dense rows that agree in every column to a small share of its range, and
    exactly in the ``discrete`` ones, while no other row comes close to them.
    """
    if sparse.issparse(X) or len(X) < _FEWEST_POINTS + _FEWEST_REPEATS:
        return
    # So many rows hold hundreds of pairs of repeats, if a fair share of all rows are repeats.
    size = min(len(X), 30 * math.isqrt(len(X)))
    sample = np.random.default_rng(0).choice(len(X), size, replace=False)
    with np.errstate(all="ignore"):
        tolerances = _tolerances(X[sample[:256]])
        tolerances[list(discrete)] = 0
        gaps = _close_pairs(X, sample, tolerances, _SHIFTS[0])[1]
        if ((gaps > 0) & (gaps <= 1)).any():
            rows, firsts = _find_groups(X, tolerances)
            for block in _blocks(len(rows), X.shape[1]):
                X[rows[block]] = X[firsts[block]]


def _tolerances(sample: Array) -> Floats:
    """What counts as rounding in each column. In few columns, rows come close by chance."""
    ordered, tail = np.sort(sample.astype(np.float64), axis=0), len(sample) // 64
    ranges = np.nan_to_num(ordered[-1 - tail] - ordered[tail], posinf=0)
    if len(ranges) >= 32:  # an encoder has a few dead columns, which hold only rounding
        ranges = np.maximum(ranges, np.quantile(ranges, 0.1))
    return _ROUNDING * 1e-8 ** (1 / len(ranges)) * ranges


def _find_groups(X: Array, tolerances: Floats) -> tuple[Indices, Indices]:
    """The rows that nearly repeat an earlier one, and the first row of each one's group."""
    everyone = np.arange(len(X))
    found = [_close_pairs(X, everyone, tolerances, shift) for shift in _SHIFTS]
    pairs, gaps = (np.concatenate(part) for part in zip(*found, strict=True))
    groups = components(len(X), pairs[gaps <= 1])
    sizes, firsts = np.bincount(groups), first_rows(groups)[groups]
    accepted = (sizes >= _FEWEST_REPEATS) & (len(sizes) >= _FEWEST_POINTS)
    accepted[groups[pairs[(gaps > 1) & (gaps <= _CLEARANCE)]]] = False
    rows = np.flatnonzero(accepted[groups] & (firsts != everyone))
    chained = _gaps(X, rows, firsts[rows], tolerances) > 1
    accepted[groups[rows[chained]]] = False
    rows = rows[accepted[groups[rows]]]
    return rows, firsts[rows]


def _close_pairs(X: Array, rows: Indices, tolerances: Floats, shift: float) -> tuple[Array, Floats]:
    """Rows beside the first of their cell, in a coarse grid over a few columns; and the `_gaps`."""
    columns = np.flatnonzero(tolerances)[:_GRID_COLUMNS]
    places = (X[np.ix_(rows, columns)] - np.nan_to_num(X[0, columns])) / tolerances[columns]
    cells = number_distinct(np.floor(places / _CELL + shift))
    firsts = first_rows(cells)[cells]
    later = np.flatnonzero(firsts != np.arange(len(rows)))
    later = later[(abs(places[later] - places[firsts[later]]) <= _CLEARANCE).all(axis=1)]
    pairs = rows[np.column_stack([later, firsts[later]])]
    return pairs, _gaps(X, pairs[:, 0], pairs[:, 1], tolerances)


def _gaps(X: Array, rows: Indices, others: Indices, tolerances: Floats) -> Floats:
    """How far apart each two rows are, where rounding explains up to 1. It is NaN beside a gap.

    Rounding is also small beside the row itself, and touches most columns unless it is tiny.
    """
    gaps = np.empty(len(rows))
    for block in _blocks(len(rows), X.shape[1]):
        own = X[rows[block]]
        differences = abs(own - X[others[block]])
        allowed = np.minimum(tolerances, _ROUNDING * abs(own).max(axis=1, keepdims=True))
        allowed[2 * np.count_nonzero(differences, axis=1) <= X.shape[1]] *= 1e-3
        gaps[block] = np.where(differences, differences / allowed, 0).max(axis=1)
    return gaps


def _blocks(n_rows: int, width: int) -> Iterator[slice]:
    step = 1 + _BLOCK_VALUES // width
    return (slice(start, start + step) for start in range(0, n_rows, step))
