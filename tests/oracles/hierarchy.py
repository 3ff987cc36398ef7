"""The linkages by their definitions, and a replay that checks each merge was a legal one."""

from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import is_monotonic, is_valid_linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist


def weight_matrices(n, must_link=None, cannot_link=None, partial_labels=None):
    """The must-link and cannot-link weight of every pair, with labels expanded."""
    matrices = []
    for pairs, same in (must_link, True), (cannot_link, False):
        weights = np.zeros((n, n))
        if sparse.issparse(pairs):
            weights = pairs.toarray()
        elif pairs is not None:
            for i, j in pairs:
                weights[i, j] = 1
        if partial_labels is not None:
            for i, j in combinations(np.flatnonzero(np.asarray(partial_labels) >= 0), 2):
                if (partial_labels[i] == partial_labels[j]) == same:
                    weights[i, j] = max(weights[i, j], 1)
        np.fill_diagonal(weights, 0)
        matrices.append(np.maximum(weights, weights.T))
    return matrices


def propagated(distances, must):
    """Klein's distances: shortest paths whose inner rows all have must-links."""
    distances = np.where(must > 0, 0, distances)
    for inner in np.flatnonzero(must.any(axis=1)):
        distances = np.minimum(distances, distances[:, [inner]] + distances[inner])
    return distances


def same_source(sources):
    """A mask of the pairs of different rows that have one source."""
    sources = np.asarray(sources)
    return (sources[:, None] == sources) & (sources >= 0) & ~np.eye(len(sources), dtype=bool)


class Between:
    """The mean, least or largest entry between each two clusters, each named by its first row."""

    def __init__(self, entries, method, weights=None):
        self.entries, self.method, self.weights = entries, method, weights
        self.table = entries.astype(float)

    def update(self, name, cluster):
        """Compute one cluster's values afresh from the entries."""
        own = cluster == name
        if self.method == "average":
            sums = np.bincount(
                cluster, self.weights[own] @ self.entries[own] * self.weights, len(own)
            )
            totals = np.bincount(cluster, self.weights, len(own))
            values = sums / totals[name] / np.where(totals, totals, 1)
        else:
            reduce, start = (np.minimum, np.inf) if self.method == "single" else (np.maximum, 0.0)
            values = np.full(len(own), start)
            reduce.at(values, cluster, reduce.reduce(self.entries[own], dtype=float))
        self.table[name] = self.table[:, name] = values


def replay(Z, distances, method, penalty, constraints, tie_rule=None, weights=None, slack=1e-9):
    """Assert that every merge of Z joins a closest allowed pair, at the right height.

    ``tie_rule`` is (co-association, X), and adds the rule for merges that tie at distance 1: the
    highest mean co-association wins, and where there is none, the closest rows.
    """
    n = len(distances)
    assert Z.shape == (n - 1, 4)
    assert is_valid_linkage(Z)
    assert is_monotonic(Z)
    links = {name: given for name, given in constraints.items() if name != "sources"}
    must, cannot = weight_matrices(n, **links)
    hard = method != "average" or penalty == np.inf
    if not hard:
        distances = distances + penalty * (cannot - must)
    elif method == "complete":
        distances = propagated(distances, must)
    n_groups, group = connected_components(must)
    labelled = np.asarray(constraints.get("partial_labels", np.full(n, -1))) >= 0
    weights = np.ones(n) if weights is None else weights
    coassociation, X = tie_rule or (np.zeros((n, n)), None)

    apart = hard & (cannot > 0) | same_source(constraints.get("sources", np.full(n, -1)))
    between, forbidden = Between(distances, method, weights), Between(apart, "complete")
    votes = Between(coassociation, "average", weights)
    gaps = Between(np.zeros((n, n)) if X is None else cdist(X, X), "single")
    cluster, names = np.arange(n), list(range(n))
    live = ~np.eye(n, dtype=bool)
    highest_allowed = 0
    for step, (a, b, height, size) in enumerate(Z):
        a, b = sorted([names[int(a)], names[int(b)]])
        allowed = live & (forbidden.table == 0)
        if hard and step < n - n_groups:
            assert group[a] == group[b]
            assert height == 0
        elif not allowed.any():
            assert highest_allowed < height < np.inf
        else:
            merged, least = between.table[a, b], between.table[allowed].min()
            assert allowed[a, b]
            assert merged <= least + slack * max(1, abs(least))
            assert abs(height - max(merged, 0)) <= slack * max(1, height)
            highest_allowed = height
            if tie_rule and abs(least - 1) < 1e-12:
                classed = np.bincount(cluster, labelled, n) > 0
                tied = allowed & (abs(between.table - 1) < 1e-12) & ~np.outer(classed, classed)
                best = votes.table[tied].max(initial=0)
                assert votes.table[a, b] >= best - 1e-12
                assert best or gaps.table[a, b] <= gaps.table[tied].min(initial=np.inf) + 1e-12

        cluster[cluster == b] = a
        assert size == np.count_nonzero(cluster == a)
        names.append(a)
        live[b] = live[:, b] = False
        for table in [between, forbidden, votes, gaps][: 4 if tie_rule else 2]:
            table.update(a, cluster)


def random_sources(rng, n, constraints=None):
    """Few or many sources, some unknown. No must-link group of the constraints has one twice."""
    sources = 2 * rng.integers(rng.choice([2, 3, 7, max(n // 2, 1)]), size=n)
    sources[rng.random(n) < rng.choice([0, 0, 0.5])] = -1
    if constraints is not None:
        group = connected_components(weight_matrices(n, **constraints)[0])[1]
        sources[np.tril(same_source(sources) & (group[:, None] == group)).any(axis=1)] = -1
    return sources


def random_constraints(rng, n, hard):
    """Any mix of pairs and labels: consistent if hard, else with weights and contradictions."""
    truth = rng.integers(rng.choice([2, 3, max(n // 3, 1)]), size=n)
    constraints = {}
    if rng.random() < 0.6:
        constraints["partial_labels"] = np.where(rng.random(n) < rng.random(), 2 * truth, -1)
    pairs = rng.integers(n, size=(rng.choice([0, n // 4, n]), 2))
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    same = truth[pairs[:, 0]] == truth[pairs[:, 1]] if hard else rng.random(len(pairs)) < 0.4
    for name, chosen in ("must_link", pairs[same]), ("cannot_link", pairs[~same]):
        constraints[name] = chosen
        if not hard and rng.random() < 0.5:
            weights = np.zeros((n, n))
            weights[tuple(chosen.T)] = rng.choice([0.25, 1, 3], size=len(chosen))
            constraints[name] = sparse.csr_array(weights)
    return constraints
