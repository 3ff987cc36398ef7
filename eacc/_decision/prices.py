"""A price on each cluster, such that the groups' cheapest choices all but meet the bounds.

The prices are the dual variables of the transport problem. Each group chooses by a softmin, which
makes the dual smooth, and its temperature falls from stage to stage.
"""

import numpy as np
from scipy.optimize import Bounds, minimize

from eacc._core.types import Floats
from eacc._decision.losses import Options

_COOLING = 10  # from one stage to the next


def find_prices(
    options: Options, weights: Floats, low: float, high: float, precision: float
) -> tuple[Floats, float]:
    """The prices, and the total loss that they prove necessary.

    The last temperature is ``precision`` times the typical loss of a move.
    """
    n_clusters, losses = options.n_clusters, options.losses
    high, unit = min(high, weights.sum()), weights.mean()
    weights, limits = weights / unit, np.repeat([high / unit, -low / unit], n_clusters)
    owners, last = options.clusters.ravel(), precision * options.typical_loss()

    def negative_dual(duals: Floats, scaled: Floats) -> tuple[float, Floats]:
        """In units of the temperature. The upper bounds' variables come before the lower ones'."""
        costs = scaled + (duals[:n_clusters] - duals[n_clusters:])[options.clusters]
        least = costs.min(axis=0)
        odds = np.exp(np.maximum(least - costs, -30, dtype=np.float32))
        totals = odds.sum(axis=0, dtype=np.float64)
        loads = np.bincount(owners, (odds * (weights / totals)).ravel(), n_clusters)
        return limits @ duals - weights @ (least - np.log(totals)), limits - np.append(
            loads, -loads
        )

    duals = np.zeros(2 * n_clusters)
    n_stages = 1 + int(np.log(max(losses[-1].mean() / last, 1)) / np.log(_COOLING))
    for temperature in last * float(_COOLING) ** np.arange(n_stages)[::-1]:
        result = minimize(
            negative_dual,
            duals / temperature,
            args=(losses / temperature,),
            jac=True,
            method="L-BFGS-B",
            bounds=Bounds(0, np.inf),
            options={"maxfun": 50, "gtol": 0.5 + 0.001 * len(weights) / n_clusters, "ftol": 0},
        )
        duals = result.x * temperature
    return duals[:n_clusters] - duals[n_clusters:], float(-result.fun * last)
