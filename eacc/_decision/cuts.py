"""From a cut of `EAC`'s dendrogram to its labels."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from eacc._core.constraints.groups import Groups
from eacc._core.inputs.labels import number_by_first_row
from eacc._core.types import Features, Indices
from eacc._decision.geometry import Geometry
from eacc._decision.losses import Losses
from eacc._decision.placement import are_small, place
from eacc._decision.prices import find_prices
from eacc._decision.search import search, warn_if_missed
from eacc._decision.seeds import Subtrees, propose_seeds
from eacc._decision.sizes import Sizes
from eacc._decision.votes import VoteLosses, Votes
from eacc._hierarchy import Consensus, Dendrogram, Rules, labels_after, link_consensus

_N_SAMPLED = 2000  # rows that judge the seeds
_CLEAR_GAIN = 0.08  # in modularity, times the number of clusters


def mend_cut(
    tree: Dendrogram,
    n_clusters: int,
    consensus: Consensus,
    rules: Rules,
    sizes: Sizes,
    points: Callable[[], Features],
    *,
    at_threshold: bool = False,
) -> Indices:
    """Labels near the cut at ``n_clusters`` that keep every hard constraint and size bound.

    ``at_threshold``, the constraints and bounds may change that number without a warning.
    ``points`` is called only if rows have to move.

    Greedy merges that meet a barrier leave a true cluster in pieces, and join distant ones instead.
    So there is a second candidate: the cut of a dendrogram without barriers, with the rows in the
    way moved. It has not learned from the barriers, and wins only if it fits the votes clearly
    better. Those cannot judge clusters that are smaller than the partitions' own.
    """
    cuts = _Cuts(Votes(consensus.evidence, sizes.weights), rules, sizes, points)
    labels = cuts.mended(tree, n_clusters, at_threshold)
    if at_threshold:
        return labels
    barred = rules.given.has_sources or len(rules.barriers.cannot_link)
    settled = are_small(n_clusters, len(labels)) and labels.max() + 1 == n_clusters
    if barred and not settled and max(rules.hard.fewest_clusters, 2) <= n_clusters:
        free = link_consensus(consensus, rules.without_barriers())
        labels = cuts.rival(free, n_clusters, labels)
    warn_if_missed(n_clusters, labels, rules.hard)
    return labels


@dataclass(frozen=True)
class _Cuts:
    votes: Votes
    rules: Rules
    sizes: Sizes
    points: Callable[[], Features]

    def mended(self, tree: Dendrogram, n_clusters: int, at_threshold: bool) -> Indices:
        """The nearest cut that keeps the constraints, brought to the number and the bounds."""
        labels, sizes = _cut(tree, n_clusters), self.sizes
        if (at_threshold or labels.max() < n_clusters) and sizes.met_by(labels):
            return labels
        subtrees = Subtrees(tree.linkage_matrix, labels.max() + 1, sizes.weights)
        split = subtrees.labels(sizes.high)
        if at_threshold and sizes.met_by(split):
            return split
        found = search(
            lambda count: self._losses(labels, subtrees, count),
            _natural_count(split, sizes) if at_threshold else n_clusters,
            self._ways(labels),
            sizes,
            fallback=split if sizes.met_by(split) else None,
        )
        return number_by_first_row(found)

    def rival(self, tree: Dendrogram, n_clusters: int, holder: Indices) -> Indices:
        """The mended cut of a tree that may break constraints, if it beats the ``holder``."""
        labels, to_beat = _cut(tree, n_clusters), -np.inf
        if holder.max() + 1 == n_clusters:
            to_beat = self.votes.modularity(holder) + _CLEAR_GAIN / n_clusters
        if self.votes.modularity(labels) <= to_beat:  # and moves seldom raise it
            return holder
        subtrees = Subtrees(tree.linkage_matrix, labels.max() + 1, self.sizes.weights)
        losses = self._losses(labels, subtrees, n_clusters)
        found = place(losses, self._ways(labels), self.sizes)
        if found is None or self.votes.modularity(found) <= to_beat:
            return holder
        return number_by_first_row(found)

    @cached_property
    def _geometry(self) -> Geometry:
        return Geometry(self.points(), self.sizes.weights)

    def _losses(self, labels: Indices, subtrees: Subtrees, count: int) -> Losses:
        """Of the seeds from which a sample of the rows meets the bounds at the least loss."""
        sizes, geometry = self.sizes, self._geometry
        seeds = propose_seeds(labels, subtrees if sizes else None, count, sizes, geometry)
        tried = islice(seeds, 1 if are_small(count, len(labels)) else None)  # judging is quadratic
        proposals = [VoteLosses(geometry, each, self.votes) for each in tried]
        if len(proposals) == 1:
            return proposals[0]
        rows = np.flatnonzero(sizes.weights)
        rows = rows[:: 1 + len(rows) // max(_N_SAMPLED, 20 * (count - 1))]
        sampled = np.full(len(labels), -1)
        sampled[rows] = np.arange(len(rows))
        weights = sizes.weights[rows] * (sizes.weights.sum() / sizes.weights[rows].sum())

        def least_loss(losses: Losses) -> float:
            options = losses.options(sampled, sizes.weights, width=32)
            return find_prices(options, weights, sizes.low, sizes.high, precision=0.03)[1]

        return min(proposals, key=least_loss)

    def _ways(self, labels: Indices) -> list[Groups]:
        """The hard constraints, and before them those with the soft ones that the labels keep."""
        hard, soft, sizes = self.rules.hard, self.rules.constraints, self.sizes
        if not (self.rules.soft and soft.has_links):
            return [hard]
        staying = ~hard.clashing(labels)
        kept = soft.select(
            np.equal(*labels[soft.must_link].T) & staying[soft.must_link].all(axis=1),
            np.not_equal(*labels[soft.cannot_link].T),
            (soft.classes == soft.commonest_classes(labels)[labels]) & staying,
        )
        # A class that is the commonest in two clusters counts as two.
        kept = replace(kept, classes=np.where(kept.classes >= 0, labels, -1))
        of_row = kept.must_link_closure()
        light = (sizes.of_clusters(of_row) <= sizes.high)[of_row]
        kept = kept.select(must=light[kept.must_link[:, 0]], labels=light)
        return [Groups(kept.must_link_closure(), kept.barriers), hard]


def _cut(tree: Dendrogram, n_clusters: int) -> Indices:
    Z = tree.linkage_matrix
    return labels_after(Z, len(Z) + 1 - min(max(n_clusters, tree.fewest), tree.most))


def _natural_count(labels: Indices, sizes: Sizes) -> int:
    """Clusters that are too light count for nothing, and those that are too heavy for several."""
    weights = sizes.of_clusters(labels)
    return int(np.maximum(np.ceil(weights[weights >= sizes.low] / sizes.high), 1).sum())
