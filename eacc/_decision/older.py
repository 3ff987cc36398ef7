"""The decision step for labels alone."""

# ruff: noqa
# mypy: ignore-errors
from types import SimpleNamespace
import numpy as np
from eacc._core.inputs.labels import number_by_first_row
from eacc._decision.cuts import _Cuts, _natural_count
from eacc._decision.geometry import Geometry, LandmarkLosses
from eacc._decision.prices import find_prices
from eacc._decision.search import search, warn_if_missed
from eacc._decision.seeds import Subtrees, propose_seeds
from eacc._hierarchy import make_rules


def reassign(labels, n_clusters, sizes, constraints, *, hard, points, Z=None):
    n_found = int(labels.max()) + 1
    asked = int(n_clusters) if isinstance(n_clusters, int | np.integer) else None
    if n_found <= (asked or n_found) and sizes.met_by(labels):
        return labels
    tree = None if Z is None else Subtrees(Z, n_found, sizes.weights)
    split = tree.labels(sizes.high) if tree else labels
    if n_clusters is None and sizes.met_by(split):
        return split
    wanted = asked or _natural_count(split if n_clusters is None else labels, sizes)
    rules = make_rules("average", np.inf if hard else 1, constraints)
    geometry = Geometry(points(), sizes.weights)

    def losses_at(count):
        seeds = propose_seeds(labels, tree if sizes else None, count, sizes, geometry)
        rows, w = np.arange(len(labels)), sizes.weights
        return min(
            (LandmarkLosses(geometry, each) for each in seeds),
            key=lambda x: find_prices(x.options(rows, w, 32), w, sizes.low, sizes.high, 0.03)[1],
        )

    ways = _Cuts(None, rules, sizes, points)._ways(labels)
    result = search(losses_at, wanted, ways, sizes, split if sizes.met_by(split) else None)
    if asked:
        warn_if_missed(asked, result, ways[-1])
    return number_by_first_row(result)
