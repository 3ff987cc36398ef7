"""Placing the groups in a fixed number of clusters, so that all constraints and bounds hold."""

import numpy as np
from scipy import sparse

from eacc._core.constraints.groups import Groups
from eacc._core.inputs.labels import first_rows
from eacc._core.structures.equal_rows import number_distinct
from eacc._core.structures.union_find import components
from eacc._core.types import Floats, Indices, Mask
from eacc._decision.losses import Losses, Options
from eacc._decision.prices import find_prices
from eacc._decision.program import MOST_VARIABLES, doubtful, solve
from eacc._decision.sizes import Sizes

_N_ROUNDS = 4  # each frees more groups, and offers them more clusters
_FEW_GROUPS = 200  # so few go to the solver all at once
_MOST_OFFERED = 128  # clusters, to a group that moves while all others stay
_BUNDLES_IN_SLACK = 8  # at least so many bundles fit between the mean size and a bound


def place(losses: Losses, ways: list[Groups], sizes: Sizes) -> Indices | None:
    """Labels under the first of these sets of constraints for which any are found."""
    found = (_place(losses, groups, sizes) for groups in ways)
    return next((labels for labels in found if labels is not None), None)


def _place(losses: Losses, groups: Groups, sizes: Sizes) -> Indices | None:
    """Give the solver more and more freedom, until it finds labels or has had all that there is."""
    n_clusters = losses.n_clusters
    if not groups.fewest_clusters <= n_clusters <= len(groups):
        return None
    if n_clusters == 1:
        return np.zeros_like(groups.of_row)
    by_strays = are_small(n_clusters, len(losses.labels)) and not sizes
    if by_strays and (found := _place_strays(losses, groups, sizes)) is not None:
        return found
    groups, measured = _bundled(losses, groups, sizes)
    weights = sizes.of_clusters(groups.of_row)
    for attempt in range(_N_ROUNDS):
        options = losses.options(measured, sizes.weights, width=8 * 4**attempt)
        if n_clusters == 2 and groups.fewest_clusters == 2:
            colours = _two_colours(groups, options, weights)
            if colours is None or sizes.met_by(colours[groups.of_row]):
                return None if colours is None else colours[groups.of_row]
        prices, free, width = np.zeros(n_clusters), np.ones(len(groups), dtype=bool), n_clusters
        if len(groups) > _FEW_GROUPS:
            if sizes:
                options = options.without_ties()
                prices, _ = find_prices(options, weights, sizes.low, sizes.high, 0.003)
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


def are_small(n_clusters: int, n_rows: int) -> bool:
    """Whether the clusters are many and small, as entities are, with most rows at a border."""
    return n_clusters**2 > 10 * n_rows


def _place_strays(losses: Losses, groups: Groups, sizes: Sizes) -> Indices | None:
    """Move only the groups that lack a cluster or clash, to clusters where nothing bars them."""
    n_clusters, own = losses.n_clusters, losses.labels[first_rows(groups.of_row)]
    torn = np.bincount(groups.of_row, own[groups.of_row] != losses.labels) > 0
    free = torn | (own < 0) | groups.clashing(own + 1)
    strays, fixed = np.flatnonzero(free), np.flatnonzero(~free)
    most = min(n_clusters, MOST_VARIABLES // max(len(strays), 1), _MOST_OFFERED)
    if not len(strays) or most < 2:
        return None
    members = sparse.csr_array((np.ones(len(fixed)), (fixed, own[fixed])), (len(own), n_clusters))
    cliques, taken = groups.cliques[strays], (groups.cliques.T @ members).tocsr()
    measured = np.where(free, np.cumsum(free) - 1, -1)[groups.of_row]
    offers = losses.options(measured, sizes.weights, most, lambda some: cliques[some] @ taken)
    for width in np.unique(np.minimum([8, 32, _MOST_OFFERED], most)):
        clusters, costs = np.tile(own, (width, 1)), np.zeros((width, len(own)))
        clusters[:, free], costs[:, free] = offers.clusters[:width], offers.losses[:width]
        options = Options(clusters, costs, n_clusters)
        if (found := solve(groups, options, free, sizes, effort=0.1)) is not None:
            return found[groups.of_row]
    return None


def constrained_rows(groups: Groups) -> Mask:
    """The rows that must stay with some other, or apart from it."""
    return ((np.bincount(groups.of_row) > 1) | (np.diff(groups.cliques.indptr) > 0))[groups.of_row]


def _bundled(losses: Losses, groups: Groups, sizes: Sizes) -> tuple[Groups, Indices]:
    """Fewer groups, in which free rows that have no reason to part are one *bundle*.

    Also returns the group of each row whose losses count, which is one row of a bundle, else -1.
    """
    labels, n_rows = losses.labels, len(losses.labels)
    bundled = ~constrained_rows(groups) & (labels >= 0)
    if not sizes and np.bincount(labels[bundled], minlength=losses.n_clusters).all():
        keys = labels  # no free row need move
    elif losses.point_of_row is not None:
        keys = number_distinct(np.column_stack([losses.point_of_row, labels]))
        mean = sizes.weights.sum() / losses.n_clusters
        slack = min(sizes.high - mean, mean - sizes.low)
        bundled &= (_BUNDLES_IN_SLACK * sizes.of_clusters(keys) <= slack)[keys]
        bundled &= np.count_nonzero(np.bincount(keys[bundled])) >= losses.n_clusters
    else:
        return groups, groups.of_row
    of_row = number_distinct(np.where(bundled, n_rows + keys, groups.of_row)[:, None])
    firsts = first_rows(of_row)
    measured = np.where(bundled, -1, of_row)
    measured[firsts] = np.arange(len(firsts))
    return Groups(of_row, groups.barriers), measured


def _two_colours(groups: Groups, options: Options, weights: Floats) -> Indices | None:
    """The cheapest way to put the ends of every clique of two in different clusters, if any.

    Node ``2 * group + cluster`` stands for one choice. Connected choices imply each other.
    """
    by_clique = groups.cliques.tocsc()
    ends = by_clique.indices[np.repeat(*[np.diff(by_clique.indptr)] * 2) == 2].reshape(-1, 2)
    implied = components(2 * len(groups), np.concatenate([2 * ends + [0, 1], 2 * ends + [1, 0]]))
    in_first, in_second = implied.reshape(-1, 2).T
    if (in_first == in_second).any():
        return None
    choices = implied[2 * np.arange(len(groups)) + options.clusters]
    totals = np.bincount(
        choices.ravel(), (options.losses * (weights + 1e-6 * weights.mean())).ravel()
    )
    ranks = np.argsort(np.argsort(totals, kind="stable"))
    return (ranks[in_second] < ranks[in_first]).astype(np.intp)
