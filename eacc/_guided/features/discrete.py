"""How much each discrete column counts.

The gap between "yes" and "no" parts all neighbours, so such a column would decide the clusters
whatever it meant. It counts only as far as it agrees with the other columns.
"""

import numpy as np

from eacc._guided import settings
from eacc._guided.arithmetic import Table, divide, sample

_MOST_COMPARED = 256  # columns enough to measure agreement with the rest


def weigh_columns(columns: Table) -> Table:
    """A factor for each centred column: 1 if it is continuous, and at most 1 otherwise."""
    n_levels = 1 + np.count_nonzero(np.diff(np.sort(columns.T)), axis=1)
    varies = n_levels > 1
    discrete = varies & (n_levels <= min(settings.MOST_LEVELS, len(columns) // 4))
    weights = np.ones(columns.shape[1], np.float32)
    if not discrete.any():
        return weights
    agreement = np.zeros_like(weights)
    agreement[varies] = _agreement(columns[:, varies])
    usual = np.median(agreement[agreement > 0]) if agreement.any() else 1
    weights[discrete] = (agreement[discrete] / usual).clip(settings.LEAST_WEIGHT, 1)
    if (continuous := varies & ~discrete).any():
        # Two values fill their range far more than a continuous column does.
        spreads = columns.std(axis=0)
        weights[discrete] *= np.minimum(np.median(spreads[continuous]) / spreads[discrete], 1)
    return weights


def _agreement(columns: Table) -> Table:
    """Each column's mean squared correlation with the others, beyond what chance gives."""
    others = sample(_MOST_COMPARED, columns.shape[1])
    standard = divide(columns - columns.mean(axis=0), columns.std(axis=0))
    squares = (standard.T @ standard[:, others] / len(columns)) ** 2
    squares[others, np.arange(len(others))] = 0
    # The indicators of one variable's categories exclude each other, which is no agreement.
    raised = (columns > columns.min(axis=0)).astype(np.float32)
    squares[raised.T @ raised[:, others] == 0] = 0
    chance = 9 / len(columns)  # three standard errors
    return np.maximum(squares - chance, 0).mean(axis=1)
