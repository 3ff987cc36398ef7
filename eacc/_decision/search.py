"""The search for labels that meet every hard constraint, the size bounds and the asked number."""

from collections.abc import Callable, Iterator

import numpy as np

from eacc._core.constraints.groups import Groups
from eacc._core.notices import warn
from eacc._core.types import Array, Indices
from eacc._decision.losses import Losses, LossTable
from eacc._decision.placement import constrained_rows, place
from eacc._decision.sizes import Sizes

_N_COUNTS = 4  # how many numbers of clusters near the wanted one are tried


def decide(
    labels: Indices,
    wanted: int,
    losses: Callable[[], Array],
    point_of_row: Indices,
    groups: Groups,
    sizes: Sizes,
) -> Indices:
    """Move the rows that lose least, until nothing hard is broken and no cluster is empty.

    ``labels`` are the rows' best columns of ``losses()``, which has a finite row for each point.
    The result names the same columns, unless it warns that it has another number of clusters.
    """
    full = np.bincount(labels, minlength=wanted).all()
    if full and sizes.met_by(labels) and groups.kept_by(labels):
        return labels
    table = LossTable(labels, losses(), point_of_row)

    def losses_at(count: int) -> Losses:
        return table.resized(count, sizes.weights).filled(constrained_rows(groups))

    result = search(losses_at, wanted, [groups], sizes)
    warn_if_missed(wanted, result, groups)
    return result


def search(
    losses_at: Callable[[int], Losses],
    wanted: int,
    ways: list[Groups],
    sizes: Sizes,
    fallback: Indices | None = None,
) -> Indices:
    """The first labels found, at ``wanted`` clusters or a number near that; else the fallback."""
    for count in _counts(wanted, sizes, ways[-1]):
        if fallback is not None and abs(count - wanted) >= abs(fallback.max() + 1 - wanted):
            break
        if (found := place(losses_at(count), ways, sizes)) is not None:
            return found
    if fallback is None:
        bounds = f"{sizes} and " if sizes else ""
        raise ValueError(
            f"No clustering of a total size of {sizes.weights.sum():.10g} was found that meets "
            f"{bounds}the hard constraints, with {wanted} clusters or a number near that. "
            "Loosen the bounds, or take some constraints back."
        )
    return fallback


def warn_if_missed(asked: int, labels: Indices, groups: Groups) -> None:
    if (count := labels.max() + 1) != asked:
        least = groups.fewest_clusters
        cause = f": the hard constraints keep {least} rows all apart" if asked < least else ""
        warn(
            f"A clustering with n_clusters={asked} that breaks no constraint was not found{cause}. "
            f"Returning {count} clusters."
        )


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
