"""The search for labels that meet every hard constraint, the size bounds and the asked number."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from eacc._core.constraints.given import Constraints
from eacc._core.constraints.groups import Groups
from eacc._core.inputs.labels import number_by_first_row
from eacc._core.notices import warn
from eacc._core.types import Array, Features, Floats, Indices
from eacc._decision.geometry import Geometry, LandmarkLosses
from eacc._decision.losses import Losses, LossTable
from eacc._decision.placement import constrained_rows, place
from eacc._decision.prices import find_prices
from eacc._decision.seeds import Subtrees, propose_seeds
from eacc._decision.sizes import Sizes

_N_COUNTS = 4  # how many numbers of clusters near the wanted one are tried
_N_SAMPLED = 2000  # rows that judge the seeds


def decide(
    labels: Indices, losses: Array, point_of_row: Indices, groups: Groups, sizes: Sizes
) -> Indices:
    """Move the rows that lose least, until nothing hard is broken and no cluster is empty.

    ``labels`` are the rows' preferred columns of ``losses``, which has a finite row for each point.
    The result names the same columns, unless it warns that it has another number of clusters.
    """
    wanted, table = losses.shape[1], LossTable(labels, losses, point_of_row)
    full = np.bincount(labels, minlength=wanted).all()
    if full and sizes.met_by(labels) and groups.kept_by(labels):
        return labels

    def losses_at(count: int) -> Losses:
        return table.resized(count, sizes.weights).filled(constrained_rows(groups))

    result = _search(losses_at, wanted, [groups], sizes)
    _warn_if_missed(wanted, result, groups)
    return result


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
    firm = constraints if hard else constraints.without_links()
    ways = [Groups(firm.must_link_closure(), firm.barriers)]
    if not hard and constraints.has_links:
        ways.insert(0, _kept_by(labels, constraints, sizes))
    geometry = Geometry(points(), sizes.weights)

    def losses_at(count: int) -> Losses:
        proposals = propose_seeds(labels, tree if sizes else None, count, sizes, geometry)
        return _cheapest([LandmarkLosses(geometry, seeds) for seeds in proposals], sizes)

    result = _search(losses_at, wanted, ways, sizes, split if sizes.met_by(split) else None)
    if asked:
        _warn_if_missed(asked, result, ways[-1])
    return number_by_first_row(result)


def _kept_by(labels: Indices, soft: Constraints, sizes: Sizes) -> Groups:
    """The groups of the soft constraints that the labels keep, but for any that is too heavy."""
    kept = soft.select(
        np.equal(*labels[soft.must_link].T),
        np.not_equal(*labels[soft.cannot_link].T),
        soft.classes == soft.commonest_classes(labels)[labels],
    )
    # A class that is the commonest in two clusters counts as two.
    kept = replace(kept, classes=np.where(kept.classes >= 0, labels, -1))
    of_row = kept.must_link_closure()
    light = (sizes.of_clusters(of_row) <= sizes.high)[of_row]
    kept = kept.select(must=light[kept.must_link[:, 0]], labels=light)
    return Groups(kept.must_link_closure(), kept.barriers)


def _search(
    losses_at: Callable[[int], Losses],
    wanted: int,
    ways: list[Groups],
    sizes: Sizes,
    fallback: Indices | None = None,
) -> Indices:
    """The first labels found, trying each number of clusters under each of the ``ways``."""
    for count in _counts(wanted, sizes, ways[-1]):
        if fallback is not None and abs(count - wanted) >= abs(fallback.max() + 1 - wanted):
            break
        losses = losses_at(count)
        for groups in ways:
            if (found := place(losses, groups, sizes)) is not None:
                return found
    if fallback is None:
        bounds = f"{sizes} and " if sizes else ""
        raise ValueError(
            f"No clustering of a total size of {sizes.weights.sum():.10g} was found that meets "
            f"{bounds}the hard constraints, with {wanted} clusters or a number near that. "
            "Loosen the bounds, or take some constraints back."
        )
    return fallback


def _warn_if_missed(asked: int, labels: Indices, groups: Groups) -> None:
    if (count := labels.max() + 1) != asked:
        least = groups.fewest_clusters
        cause = f": the hard constraints keep {least} rows all apart" if asked < least else ""
        warn(
            f"A clustering with n_clusters={asked} that breaks no constraint was not found{cause}. "
            f"Returning {count} clusters."
        )


def _natural_count(labels: Indices, sizes: Sizes) -> int:
    """Clusters that are too light count for nothing, and those that are too heavy for several."""
    weights = sizes.of_clusters(labels)
    return int(np.maximum(np.ceil(weights[weights >= sizes.low] / sizes.high), 1).sum())


def _counts(wanted: int, sizes: Sizes, groups: Groups) -> Iterator[int]:
    """The numbers nearest to the wanted one that arithmetic leaves, the higher first.

    Without a least size, enough clusters keep anything apart, so ever larger numbers follow.
    """
    possible = sizes.possible_counts()
    least, most = max(possible.start, groups.fewest_clusters), min(possible.stop - 1, len(groups))
    middle = min(max(wanted, least), most)
    near = range(max(middle - _N_COUNTS, least), min(middle + _N_COUNTS, most) + 1)
    tried = sorted(near, key=lambda count: abs(count - wanted - 0.25))[:_N_COUNTS]
    yield from tried
    count = max(tried, default=most)
    while not sizes.low and count < most:
        yield (count := min(count + 1 + count // 4, most))


def _cheapest(proposals: list[LandmarkLosses], sizes: Sizes) -> Losses:
    """The seeds from which a sample of the rows meets the bounds at the least loss."""
    if len(proposals) == 1:
        return proposals[0]
    rows = np.flatnonzero(sizes.weights)
    rows = rows[:: 1 + len(rows) // max(_N_SAMPLED, 20 * (proposals[0].n_clusters - 1))]
    sampled = np.full(len(sizes.weights), -1)
    sampled[rows] = np.arange(len(rows))
    weights = sizes.weights[rows] * (sizes.weights.sum() / sizes.weights[rows].sum())

    def loss(losses: Losses) -> float:
        options = losses.options(sampled, sizes.weights, width=32)
        return find_prices(options, weights, sizes.low, sizes.high, precision=0.03)[1]

    return min(proposals, key=loss)
