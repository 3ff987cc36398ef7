"""How much each column counts before there are any answers.

The gap between "yes" and "no" parts all neighbours, so a discrete column would decide the clusters
whatever it meant. It counts only as far as it agrees with other columns. Columns that give one
fact share one weight, and their agreement earns them nothing.
"""

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from eacc._core.types import Floats, Indices, Mask
from eacc._guided import settings
from eacc._guided.arithmetic import Table, divide, indicator, sample

LEAST_WEIGHT = 0.02  # of a column that agrees with nothing: it still tells equal rows apart

_MOST_COMPARED = 128  # columns enough to measure agreement with the rest
_MOST_VALUES = 1_000_000  # of a wider table, fewer rows are read
_MOST_BINS = 6  # of equal counts, into which a continuous column is cut
_REPEATS = 0.8  # a column repeats another that tells this share of its entropy, as rounding allows
_SURE = 4  # standard errors, beyond which a difference is not chance


def weigh_columns(values: Table, source: Indices, is_indicator: Mask) -> Table:
    """A factor of at most 1 for each column of ``values``, which lie from 0 to 1 or are NaN.

    The indicators of one ``source`` are one variable, and get one factor.
    """
    starts = np.flatnonzero(np.diff(source, prepend=-1))
    numbers = np.where(is_indicator, np.arange(1, len(source) + 1, dtype=np.float32), 1)
    variables = np.add.reduceat(values * numbers, starts, axis=1) if is_indicator.any() else values
    n_levels = count_levels(variables)
    few = n_levels <= min(settings.MOST_LEVELS, len(values) // 4)
    discrete = (n_levels > 1) & (is_indicator[starts] | few)
    continuous = (n_levels > 1) & ~discrete
    weights = np.ones(len(starts), np.float32)
    if not discrete.any() and not 1 < continuous.sum() <= _MOST_COMPARED:
        return weights[source]

    varying = np.flatnonzero(n_levels > 1)
    is_embedding = continuous.sum() > _MOST_COMPARED  # whose columns are alike, so a few will do
    compared = varying[sample(_MOST_COMPARED // (8 if is_embedding else 1), len(varying))]
    weighed = np.union1d(compared, np.flatnonzero(discrete))
    some = variables[sample(max(_MOST_VALUES // len(weighed), 500), len(values))]
    levels = np.column_stack([_levels(some[:, column], discrete[column]) for column in weighed])
    places = np.searchsorted(weighed, compared)
    shares, repetition, copies = _agreement(levels, places)
    agreement = shares.sum(axis=1)
    if not agreement.any() and not any(map(_has_valley, variables.T[continuous])):
        agreement, copies = repetition, np.ones_like(copies)  # no other structure is there to hide
    if agreement.any():
        earned = np.sqrt(
            agreement / (settings.FULL_AGREEMENT * np.median(agreement[agreement > 0]))
        )
    else:
        earned = np.full(len(weighed), float(not continuous.any()))
    earned = earned.clip(max=1)
    if not is_embedding:  # beside which a few columns leave no gap
        earned[places] *= _beside_numbers(shares[places], discrete[compared])
    earned = np.where(discrete[weighed], earned.clip(LEAST_WEIGHT), 1)
    weights[weighed] = earned / np.sqrt(copies)
    if continuous.any() and discrete.any():
        # Two values fill their range far more than a continuous column does.
        variances = np.ma.masked_invalid(values).var(axis=0).filled(0)
        spreads = np.sqrt(np.bincount(source, variances))
        weights[discrete] *= np.minimum(np.median(spreads[continuous]) / spreads[discrete], 1)
    return weights[source]


def count_levels(columns: Table) -> Indices:
    """The number of distinct values in each column, not counting NaN."""
    return 1 + np.count_nonzero(np.diff(np.sort(columns.T)) > 0, axis=1)


def _beside_numbers(shares: Floats, discrete: Mask) -> Floats:
    """A factor for each variable that may only echo the continuous ones, with noise.

    It would cut their clusters into layers. So unless the discrete variables bear each other out,
    one counts in full only if it tells far more of the continuous ones than they do of each other.
    """
    of_numbers, count = shares[~discrete], np.count_nonzero(~discrete)
    if not (of_numbers[:, ~discrete].any() and shares[discrete].any()):
        return np.ones(len(shares))
    lead = of_numbers.mean(axis=0) * count * (count - 1) / of_numbers[:, ~discrete].sum()
    borne_out = shares[discrete][:, discrete].sum() / shares[discrete].sum()
    factors = (lead.clip(1) / settings.ECHO) ** 2
    return np.maximum(factors, borne_out / settings.FULL_AGREEMENT).clip(max=1)


def _levels(column: Table, is_discrete: bool) -> Indices:
    """The rank of each value's level or bin, and -1 where it is missing."""
    present = ~np.isnan(column)
    ends = np.sort(column[present])
    if not is_discrete and len(ends):
        n_bins = int(np.clip(np.sqrt(len(ends) / 3), 2, _MOST_BINS))
        ends = ends[np.arange(1, n_bins + 1) * (len(ends) - 1) // n_bins]
    return np.where(present, np.searchsorted(np.unique(ends), column), -1)


def _agreement(levels: Indices, compared: Indices) -> tuple[Floats, Floats, Indices]:
    """What the ``compared`` variables tell of each variable, beyond chance.

    Returns the share of its entropy that each other fact tells, the sum of that for those that
    repeat it, and the number of variables that are the same as it, itself included.
    """
    n, n_variables = levels.shape
    n_levels = levels.max(axis=0).clip(0) + 1
    ends, owner = np.cumsum(n_levels), np.repeat(np.arange(n_variables), n_levels)
    rows, variables = np.nonzero(levels >= 0)
    places = (ends - n_levels)[variables] + levels[rows, variables]
    onehot = sparse.csr_array((np.ones(len(rows), np.float32), (rows, places)), (n, ends[-1]))
    chosen = np.flatnonzero(np.isin(owner, compared))
    others, owners = onehot[:, chosen].toarray(), indicator(owner, n_variables)
    counts = onehot.T @ others
    information, own, theirs = _information(counts, owners, owners[chosen][:, compared])
    shuffled = onehot.T @ np.random.default_rng(0).permutation(others)
    chance = _information(shuffled, owners, owners[chosen][:, compared])[0]
    # By chance, twice the information is chi-squared, or more if the counts are small.
    chance = np.maximum(chance, np.outer(n_levels - 1, n_levels[compared] - 1) / 2)
    sure = np.maximum(information - chance - _SURE * np.sqrt(np.maximum(chance, 1)), 0)
    # Dummies made from one variable's categories exclude each other, which is no agreement.
    never_both = counts[ends - 1][:, np.searchsorted(chosen, ends[compared] - 1)] == 0
    sure[never_both & np.outer(n_levels == 2, n_levels[compared] == 2)] = 0
    sure[compared, np.arange(len(compared))] = 0
    told, tells = (
        (sure > 0) & (information - chance > _REPEATS * (entropy - chance))
        for entropy in (own, theirs)
    )
    copies = 1 + np.sum(told & tells, axis=1)
    shares = divide(sure, own) / copies[compared]
    return shares * ~(told | tells), shares.sum(axis=1, where=told | tells), copies


def _information(
    counts: Table, first: sparse.csr_array, second: sparse.csr_array
) -> tuple[Floats, Floats, Floats]:
    """The mutual information and both entropies of each pair of variables, summed over rows.

    ``counts`` has all their contingency tables. ``first`` and ``second`` indicate the variable of
    each of its rows and columns.
    """
    counts = counts.astype(np.float64)
    across, down = counts @ second, first.T @ counts
    whole = xlogy(first.T @ across, first.T @ across)
    own, theirs = whole - first.T @ xlogy(across, across), whole - xlogy(down, down) @ second
    joint = whole - first.T @ xlogy(counts, counts) @ second
    return own + theirs - joint, own, theirs


def _has_valley(column: Table) -> bool:
    """Whether the histogram dips between two peaks. The root of a count has an error of a half."""
    roots = np.sqrt(np.histogram(column, 2 * _MOST_BINS, (0, 1))[0])
    peaks = np.minimum(np.maximum.accumulate(roots), np.maximum.accumulate(roots[::-1])[::-1])
    return bool((peaks - roots).max() > _SURE * np.sqrt(0.5))
