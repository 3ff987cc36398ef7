"""Which scale suits the input. Each question is put to a sample of the rows."""

import numpy as np
from scipy import sparse
from scipy.stats import kendalltau

from eacc._core.types import Array, Features, Floats
from eacc._guided import settings
from eacc._guided.arithmetic import divide, sample, squared_distances

_MOSTLY_ZERO = 0.25  # dense rows with a smaller share of other values are read as sparse ones
_N_COMPARED = 500  # rows enough to see how they are spaced
FEWEST_AXES = 32  # of an embedding; among fewer columns, a row's length is one of few facts


def are_like_counts(X: Features) -> bool:
    """Whether wide rows are mostly zero. A table with many dummies has full columns too."""
    if sparse.issparse(X):
        return True
    filled = np.mean(X != 0, axis=0)
    if filled.mean() > _MOSTLY_ZERO or np.isnan(X).any():
        return False
    return bool(filled.max() < 0.9 or np.allclose(X, unit_rows(X), atol=1e-3))


def are_principal_axes(X: Array) -> bool:
    """Whether the columns are about orthogonal and of falling size, and so share a unit."""
    X = _scaled(X[:, : settings.MOST_AXES])
    sizes = np.linalg.norm(X, axis=0)
    falling = len(sizes) > 1 and kendalltau(range(len(sizes)), sizes, alternative="less")[1] < 0.01
    cosines = abs(divide(X.T @ X, np.outer(sizes, sizes)))
    return bool(falling and max(np.median(cosines), np.median(cosines[:8, :8])) < 0.1)


def lengths_are_arbitrary(X: Array) -> bool:
    """Whether the rows are spaced much more evenly once they are all of one length.

    So are rows that point one way, or lie on a flat shape, but those would lose what parts them.
    """

    def spacing(rows: Floats) -> tuple[float, float]:
        """How much it varies, and the ratio of a near to a farther one, which is low if flat."""
        rows = unit_rows((rows - rows.mean(axis=0)).T).T
        rank = min(len(rows) // 4, 10)
        near, far = np.sort(squared_distances(rows, rows)).T[[(rank + 1) // 2, rank]] + 1e-9
        return np.ptp(np.percentile(np.log(far), [5, 95])), np.median(near / far)

    if X.shape[1] < FEWEST_AXES:
        return False
    some = _scaled(X[sample(_N_COMPARED, len(X))])
    shortest, longest = np.percentile(np.linalg.norm(some, axis=1), [5, 95])
    if longest <= 2 * shortest:  # they vary no more than those of noise
        return False
    unevenness, depth = spacing(units := unit_rows(some))
    point_many_ways = depth > 0.7 and np.linalg.norm(units.mean(axis=0)) < 0.95
    return bool(point_many_ways and unevenness < settings.EVENER * spacing(some)[0])


def find_knee(column: Array) -> float:
    """The knee at which ``arcsinh(column / knee)`` is most like a Gaussian, or 0 if little more so.

    This is Box and Cox's likelihood, for a logarithm that takes any sign. Zeros are left out, as
    no scale would spread them. Values on both sides of 0 alike are coordinates, not amounts.
    """
    values = column[abs(column) > 0].astype(np.float64)
    if len(np.unique(values)) <= settings.MOST_LEVELS:
        return 0
    values /= (largest := abs(values).max())
    if abs(values.sum()) < abs(values).sum() / 2:
        return 0
    values = values.clip(*np.percentile(values, [1, 99]))
    knees = np.percentile(abs(values), [10, 30, 50, 70, 90], method="lower")
    with np.errstate(all="ignore"):
        ratios = values / knees[:, None]
        gains = np.log(ratios.std(axis=1) / np.arcsinh(ratios).std(axis=1))
        gains -= np.log(np.hypot(1, ratios)).mean(axis=1)
    gains[~np.isfinite(gains)] = 0
    return largest * knees[gains.argmax()] if gains.max() > settings.SKEWED else 0


def fences(values: Floats) -> tuple[Floats, Floats]:
    """Each column's ends, short of the values at which a few rows would squash the rest."""
    ordered, last = np.sort(values.T), (~np.isnan(values)).sum(axis=0) - 1
    n_outer = (last + 1) // 100
    places = np.array([0 * last, n_outer, last - n_outer, last])
    least, low, high, most = ordered[np.arange(len(ordered)), places]
    with np.errstate(over="ignore"):
        room = np.where(high > low, settings.FENCE * (high - low), np.inf)
        return np.maximum(low - room, least), np.minimum(high + room, most)


def unit_rows(X: Array) -> Array:
    """Missing values stay missing, and rows of zeros stay as they are."""
    with np.errstate(over="ignore"):
        lengths = np.sqrt(np.einsum("ij,ij->i", X, X))
        odd = ~((lengths > 1e-15) & (lengths < np.inf))  # missing values, or squares out of range
        lengths[odd] = np.hypot.reduce(np.nan_to_num(X[odd]), axis=1)
    return divide(X, lengths[:, None])


def _scaled(X: Array) -> Array:
    """With no gaps, and small enough to be squared."""
    X = np.nan_to_num(X.astype(np.float64))
    return divide(X, abs(X).max())
