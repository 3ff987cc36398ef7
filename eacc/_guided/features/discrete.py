"""How much each discrete column counts.

The gap between "yes" and "no" parts all neighbours, so such a column would decide the clusters
whatever it meant. It counts only as far as it agrees with the other columns.
"""

import numpy as np

from eacc._core.types import Mask
from eacc._guided import settings
from eacc._guided.arithmetic import Table, divide, sample

_MOST_COMPARED = 256  # columns enough to measure agreement with the rest


def weigh_columns(columns: Table, present: Mask) -> Table:
    """A factor for each column: 1 if it is continuous, and at most 1 otherwise.

    Values that are not ``present`` are estimates, which are no levels and no evidence.
    """
    observed = np.where(present, columns, np.nan)
    n_levels = 1 + np.count_nonzero(np.diff(np.sort(observed.T)) > 0, axis=1)
    varies = n_levels > 1
    discrete = varies & (n_levels <= min(settings.MOST_LEVELS, len(columns) // 4))
    weights = np.ones(columns.shape[1], np.float32)
    if not discrete.any():
        return weights
    agreement, with_discrete = np.zeros((2, len(weights)), np.float32)
    agreement[varies], with_discrete[varies] = _agreement(observed[:, varies], discrete[varies])
    usual = np.median(agreement[agreement > 0]) if agreement.any() else 1
    weights[discrete] = (agreement[discrete] / usual).clip(settings.LEAST_WEIGHT, 1)
    if (continuous := varies & ~discrete).any():
        # Two values fill their range far more than a continuous column does.
        spreads = columns.std(axis=0)
        weights[discrete] *= np.minimum(np.median(spreads[continuous]) / spreads[discrete], 1)
        # What the continuous columns tell too, they tell without cutting clusters into layers.
        news = divide(with_discrete, agreement)[discrete]
        weights[discrete] *= np.maximum(np.sqrt(news), settings.REDUNDANT)
    return weights


def _agreement(columns: Table, discrete: Mask) -> tuple[Table, Table]:
    """Each column's summed squared correlation beyond chance: with all others, and the discrete."""
    others = sample(_MOST_COMPARED, columns.shape[1])
    standard = np.nan_to_num((columns - np.nanmean(columns, axis=0)) / np.nanstd(columns, axis=0))
    squares = (standard.T @ standard[:, others] / len(columns)) ** 2
    squares[others, np.arange(len(others))] = 0
    # The indicators of one variable's categories exclude each other, which is no agreement.
    raised = (columns > np.nanmin(columns, axis=0)).astype(np.float32)
    squares[raised.T @ raised[:, others] == 0] = 0
    squares = np.maximum(squares - 9 / len(columns), 0)  # three standard errors
    return squares.sum(axis=1), squares @ discrete[others]
