"""Average and single link on a sparse graph, exactly: an absent entry is a similarity of 0."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from eacc._core.constraints.barriers import Barriers
from eacc._core.inputs.scaling import unit_exponent
from eacc._core.memory import require_memory
from eacc._core.types import Array, Floats, Indices, Mask
from eacc._evidence.graph import Graph
from eacc._evidence.parts import find_parts
from eacc._hierarchy.forest import Forest
from eacc._hierarchy.rules import Rules
from eacc._hierarchy.sparse.adjacency import Adjacency
from eacc._hierarchy.sparse.average import average_link
from eacc._hierarchy.sparse.label_term import LabelTerm
from eacc._hierarchy.sparse.single import single_link


@dataclass(frozen=True)
class Similarity:
    """Similarities between rows. The distance that one stands for is ``(ceiling - s) / scale``."""

    graph: Graph
    node_of_row: Indices
    ceiling: float
    scale: float
    floor: float = 0  # at which merging stops

    @classmethod
    def below(cls, distances: sparse.csr_array, missing: float, height: float) -> Self:
        """For average link up to a height, in units whose sums cannot overflow."""
        scale = 2.0 ** min(unit_exponent(missing), 0)
        ceiling, rows = missing * scale, np.arange(distances.shape[0])
        values = np.maximum(ceiling - distances.data * scale, 0)
        graph = Graph(distances.indptr, distances.indices, values)
        return cls(graph, rows, ceiling, scale, ceiling - height * scale)

    @classmethod
    def negated(cls, distances: sparse.csr_array, missing: float) -> Self:
        """For single link, which only compares, so that no subtraction need round its heights."""
        graph = Graph(distances.indptr, distances.indices, -distances.data)
        return cls(graph, np.arange(graph.size), 0, 1, -missing)

    def distance(self, similarities: Floats | float) -> Floats:
        return np.subtract(self.ceiling, similarities, dtype=np.float64) / self.scale


@dataclass(frozen=True)
class Leftovers:
    """Adjacent clusters that soft average link left apart: a row of each, and their sum."""

    pairs: Indices
    sums: Floats


def single(forest: Forest, similarity: Similarity, barriers: Barriers) -> None:
    """Make the allowed merges whose highest similarity is above the floor."""
    sets = barriers.sets(forest.cluster_of_row)
    if sets.finished():
        return
    parts = find_parts(similarity.node_of_row, forest.cluster_of_row)
    pairs, values = single_link(similarity.graph, parts, sets, similarity.floor)
    forest.merge(pairs, similarity.distance(values))


def hard_average(
    forest: Forest, similarity: Similarity, barriers: Barriers, height: float | None = None
) -> None:
    """Make the allowed merges whose mean is above the floor, all at ``height`` if that is given."""
    sets = barriers.sets(forest.cluster_of_row)
    if sets.finished():
        return
    # Cannot-linked clusters are listed as neighbours, which fixes the way in which ties fall.
    apart = forest.cluster_of_row[barriers.cannot_link]
    adjacency = _adjacency(forest, similarity, apart, np.zeros(len(apart)))
    no_labels = LabelTerm(
        adjacency, sets, sparse.csr_array((sets.n_items, 1)), np.zeros(sets.n_items), 0
    )
    pairs, means = average_link(adjacency, no_labels, sets, similarity.floor)
    order = np.argsort(-means, kind="stable")
    forest.merge(pairs[order], similarity.distance(means[order]) if height is None else height)


def soft_average(forest: Forest, similarity: Similarity, rules: Rules) -> Leftovers:
    """Make the merges of Equation 3 whose mean similarity is above the floor."""
    penalty = rules.penalty * similarity.scale
    constraints, sets = rules.constraints, rules.barriers.sets(forest.cluster_of_row)
    pairs, pulls = constraints.pulls()
    sums = penalty * pulls * forest.pair_weights(pairs)
    adjacency = _adjacency(forest, similarity, forest.cluster_of_row[pairs], sums)
    counts = _histograms(forest, constraints.classes)
    labels = LabelTerm(adjacency, sets, counts, counts.sum(axis=1), penalty)
    merges, means = average_link(adjacency, labels, sets, similarity.floor)
    adjacent = pairs
    if constraints.has_links and not similarity.floor and (left := adjacency.remaining(sets)):
        adjacent, sums = left
    leftovers = Leftovers(forest.leaders[adjacent], sums)
    forest.merge(merges, similarity.distance(means))
    return leftovers


def finish_soft_average(
    forest: Forest, similarity: Similarity, rules: Rules, leftovers: Leftovers
) -> None:
    """Merge the last clusters, all of which repel each other.

    Shared classes become explicit sums. What then remains of the label term depends only on the
    numbers of labelled rows, so even very many classes need no dense matrix.
    """
    n_clusters, classes = forest.n_clusters, rules.constraints.classes
    sets = rules.barriers.sets(forest.cluster_of_row)
    if sets.finished() or not rules.constraints.has_links:
        return
    penalty = rules.penalty * similarity.scale
    counts = _histograms(forest, classes)
    labelled, pooled = counts.sum(axis=1), np.ones(n_clusters, dtype=bool)
    if rules.constraints.has_sources:
        # The ties have merged all that they could, so only labels can repel without an entry.
        pooled = _may_have_partner(sets.marks_of_items(), labelled > 0)
        counts = sparse.diags_array(pooled * 1.0) @ counts
    require_memory(
        60 * np.square(np.bincount(counts.indices), dtype=np.float64).sum(),
        "Merging the clusters that share a class",
        "Give each class at most one row of a source.",
    )
    shared = sparse.triu(counts @ counts.T, k=1, format="coo")
    pairs = np.concatenate([forest.cluster_of_row[leftovers.pairs], np.transpose(shared.coords)])
    sums = np.concatenate([leftovers.sums, 2 * penalty * shared.data])
    nothing = Graph.of(sparse.csr_array((1, 1)))
    parts = find_parts(np.zeros_like(classes), forest.cluster_of_row, forest.weights)
    adjacency = Adjacency(nothing, parts, _symmetric(n_clusters, pairs, sums))
    no_classes = sparse.csr_array((n_clusters, 0))
    labels = LabelTerm(adjacency, sets, no_classes, labelled, penalty, pooled)
    merges, means = average_link(adjacency, labels, sets, -np.inf)
    forest.merge(merges, similarity.distance(np.minimum(means, 0)))


def _may_have_partner(marks: Array, among: Mask) -> Mask:
    """Of these clusters, all but those whose marks rule out every one of the others."""
    kinds, kind_of = np.unique(marks[among], return_inverse=True)
    blocks = np.array_split(kinds, 1 + min(len(kinds) ** 2 // 2**16, len(kinds)))
    fits = np.concatenate([~(block[:, None] & kinds).all(axis=1) for block in blocks])
    result = among.copy()
    result[among] = fits[kind_of]
    return result


def _adjacency(forest: Forest, similarity: Similarity, pairs: Indices, sums: Floats) -> Adjacency:
    parts = find_parts(similarity.node_of_row, forest.cluster_of_row, forest.weights)
    return Adjacency(similarity.graph, parts, _symmetric(forest.n_clusters, pairs, sums))


def _symmetric(size: int, pairs: Indices, sums: Floats) -> Graph:
    """Both directions of each pair, with repeats added up."""
    ends = np.concatenate([pairs, pairs[:, ::-1]])
    return Graph.of(sparse.csr_array((np.tile(sums, 2), tuple(ends.T)), shape=(size, size)))


def _histograms(forest: Forest, classes: Indices) -> sparse.csr_array:
    """The weight of each class in each cluster."""
    rows = np.flatnonzero(classes >= 0)
    weights = np.ones(len(rows)) if forest.weights is None else forest.weights[rows]
    return sparse.csr_array(
        (weights, (forest.cluster_of_row[rows], classes[rows])),
        shape=(forest.n_clusters, max(classes.max() + 1, 1)),
    )
