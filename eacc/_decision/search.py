"""The search for labels that meet every hard constraint, the size bounds and the asked number."""

from collections.abc import Callable, Iterator

import numpy as np

from eacc._core.constraints.given import Constraints
from eacc._core.inputs.labels import number_by_first_row
from eacc._core.notices import warn
from eacc._core.types import Features, Floats, Indices
from eacc._decision.groups import Groups
from eacc._decision.losses import Geometry
from eacc._decision.prices import find_prices
from eacc._decision.program import MOST_VARIABLES, doubtful, solve
from eacc._decision.seeds import Subtrees, propose_seeds
from eacc._decision.sizes import Sizes

_N_COUNTS = 4  # how many numbers of clusters are tried
_N_ROUNDS = 4  # each frees more groups, and offers them more clusters
_FEW_GROUPS = 200  # so few go to the solver all at once
_N_SAMPLED = 2000  # rows that judge the seeds
_MOST_LOSSES = 10**8  # rows times clusters; past this, a dead end without size bounds stands


def reassign(
    labels: Indices,
    n_clusters: object,
    sizes: Sizes,
    constraints: Constraints,
    *,
    hard: bool,
    points: Callable[[], Features],
    Z: Floats | None = None,
) -> Indices:
    """Mend labels that break the size bounds, or that have more clusters than were asked for.

    ``n_clusters`` is a number, ``"auto"``, or None for a cut of ``Z`` at a threshold. The labels
    must keep all hard constraints, and the result does too. If the links are not ``hard``, those
    that the labels keep are kept where possible. ``points`` is called only if rows have to move.
    """
    n_found = int(labels.max()) + 1
    asked = int(n_clusters) if isinstance(n_clusters, int | np.integer) else None
    if n_found <= (asked or n_found) and sizes.met_by(labels):
        return labels

    tree = None if Z is None else Subtrees(Z, n_found, sizes.weights)
    split = tree.labels(sizes.high) if tree else labels
    if n_clusters is None and sizes.met_by(split):
        return split
    wanted = asked or _natural_count(split if n_clusters is None else labels, sizes)
    ways = [Groups.kept_by(labels, constraints, sizes, links=True)]
    if not hard and constraints:
        ways.append(Groups.kept_by(labels, constraints, sizes, links=False))

    geometry, result = None, split if sizes.met_by(split) else None
    for count in _counts(wanted, sizes, ways[-1]):
        if result is not None and abs(count - wanted) >= abs(result.max() + 1 - wanted):
            break
        if not sizes and len(labels) * count > _MOST_LOSSES:
            break
        geometry = geometry or Geometry(points(), sizes.weights)
        proposals = list(propose_seeds(labels, tree if sizes else None, count, sizes, geometry))
        seeds = _cheapest(proposals, sizes, geometry)
        placed = (_place(groups, seeds, sizes, geometry) for groups in ways)
        if (found := next((each for each in placed if each is not None), None)) is not None:
            result = number_by_first_row(found)
            break

    if result is None:
        raise ValueError(
            f"No clustering of a total size of {sizes.weights.sum():.10g} was found that meets "
            f"{sizes} and the hard constraints, with {wanted} clusters or a number near that. "
            "Loosen the bounds, or take some constraints back."
        )
    if asked and (count := result.max() + 1) != asked:
        least = ways[-1].largest_clique()
        cause = f": the hard constraints keep {least} rows all apart" if asked < least else ""
        warn(
            f"A clustering with n_clusters={asked} that breaks no constraint was not found{cause}. "
            f"Returning {count} clusters."
        )
    return result


def _natural_count(labels: Indices, sizes: Sizes) -> int:
    """Clusters that are too light count for nothing, and those that are too heavy for several."""
    weights = sizes.of_clusters(labels)
    return int(np.maximum(np.ceil(weights[weights >= sizes.low] / sizes.high), 1).sum())


def _counts(wanted: int, sizes: Sizes, groups: Groups) -> Iterator[int]:
    """The numbers nearest to the wanted one that arithmetic leaves, the higher first."""
    possible = sizes.possible_counts()
    least, most = max(possible.start, groups.largest_clique()), min(possible.stop - 1, len(groups))
    middle = min(max(wanted, least), most)
    near = range(max(middle - _N_COUNTS, least), min(middle + _N_COUNTS, most) + 1)
    yield from sorted(near, key=lambda count: abs(count - wanted - 0.25))[:_N_COUNTS]


def _cheapest(proposals: list[Indices], sizes: Sizes, geometry: Geometry) -> Indices:
    """The seeds from which a sample of the rows meets the bounds at the least loss."""
    if len(proposals) == 1:
        return proposals[0]
    rows = np.flatnonzero(sizes.weights)
    rows = rows[:: 1 + len(rows) // max(_N_SAMPLED, 20 * proposals[0].max())]
    sampled = np.full(len(sizes.weights), -1)
    sampled[rows] = np.arange(len(rows))
    weights = sizes.weights[rows] * (sizes.weights.sum() / sizes.weights[rows].sum())

    def loss(seeds: Indices) -> float:
        options = geometry.options(seeds, sampled, width=32)
        return find_prices(options, weights, sizes.low, sizes.high, precision=0.03)[1]

    return min(proposals, key=loss)


def _place(groups: Groups, seeds: Indices, sizes: Sizes, geometry: Geometry) -> Indices | None:
    """Give the solver more and more freedom, until it finds labels or has had all that there is."""
    n_clusters = int(seeds.max()) + 1
    if not groups.largest_clique() <= n_clusters <= len(groups):
        return None
    if n_clusters == 1:
        return np.zeros_like(seeds)
    for attempt in range(_N_ROUNDS):
        options = geometry.options(seeds, groups.of_row, width=8 * 4**attempt)
        prices, free, width = np.zeros(n_clusters), np.ones(len(groups), dtype=bool), n_clusters
        if len(groups) > _FEW_GROUPS:
            if sizes:
                options = options.without_ties()
                prices, _ = find_prices(options, groups.weights, sizes.low, sizes.high, 0.003)
            free = doubtful(groups, options.best(prices, 2), 4 * 8**attempt, n_steps=4**attempt)
            width = min(3 * 3**attempt, MOST_VARIABLES // int(free.sum()))
        if width < 2:
            break
        options = options.best(prices, width)
        last = attempt == _N_ROUNDS - 1 or (free.all() and len(options.clusters) == n_clusters)
        if (found := solve(groups, options, free, sizes, effort=1 if last else 0.1)) is not None:
            return found[groups.of_row]
        if last:
            break
    return None
