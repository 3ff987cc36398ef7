"""Numbers that are no quantities: identifiers, and codes for "no answer"."""

import re

import numpy as np

from eacc._core.types import Array

_ID_NAME = re.compile(r"(?i:(.*[\W_])?id|id[\W_].*|index)|.*[a-z]I[dD]")
_SAVED_INDEX = re.compile(r"(Unnamed: 0(\.\d+)?)?")  # as pandas and Polars read it back
_NINES = [10.0**digits - less for digits in range(2, 11) for less in (1, 2, 3)]
_CODES = np.outer([1, -1], [*_NINES, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99]).ravel()
_SAMPLED = 1024  # rows
_FEWEST_ROWS = 30  # in which a code can stand out
_LARGEST_SHARE = 0.4  # of the rows; a commoner value is a group of its own


def is_identifier(integers: Array, name: str) -> bool:
    """Whether they all differ, and are named as ids or lie too densely to be measured."""
    n, glance = len(integers), integers[:_SAMPLED]
    if _SAVED_INDEX.fullmatch(name):
        return True
    if n <= 3 or len(np.unique(glance)) < len(glance):
        return False
    dense = n > 10 and np.ptp(integers) < n * min(1 + n / 100, 2) - 1
    return bool(dense or _ID_NAME.fullmatch(name)) and len(np.unique(integers)) == n


def find_missing_codes(X: Array, skip: set[int]) -> dict[int, list[float]]:
    """By column, repeated values such as 999 that lie farther from the rest than the rest spans."""
    if len(X) < _FEWEST_ROWS:
        return {}
    codes, sample = _CODES.astype(X.dtype), X[:: 1 + len(X) // _SAMPLED]
    ends = np.array([np.fmin.reduce(sample), np.fmax.reduce(sample)])
    suspects = np.flatnonzero((ends[..., None] == codes).any(axis=(0, 2)))
    found = {}
    for column in sorted(set(suspects.tolist()) - skip):
        values = X[:, column]
        coded = np.isin(values, codes)
        rest = values[~coded & ~np.isnan(values)]
        if len(rest) and (low := float(rest.min())) < (high := float(rest.max())):
            present, counts = np.unique(values[coded], return_counts=True)
            far = (present > high + (high - low)) | (present < low - (high - low))
            if 1 < counts[far].sum() <= _LARGEST_SHARE * len(X):
                found[column] = sorted(_CODES[np.isin(codes, present[far])].tolist())
    return found
