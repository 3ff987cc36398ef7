"""The linkages by their definitions, and a replay that checks each merge was a legal one."""

from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import is_monotonic, is_valid_linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

REDUCE = {"average": np.mean, "single": np.min, "complete": np.max}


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


def replay(Z, distances, method, penalty, constraints, tie_rule=None):
    """Assert that every merge of Z joins a closest allowed pair, at the right height.

    ``tie_rule`` is (co-association, X), and adds the rule for merges that tie at distance 1.
    """
    n = len(distances)
    assert Z.shape == (n - 1, 4)
    assert is_valid_linkage(Z)
    assert is_monotonic(Z)
    must, cannot = weight_matrices(n, **constraints)
    hard = method != "average" or penalty == np.inf
    if not hard:
        distances = distances + penalty * (cannot - must)
    elif method == "complete":
        distances = propagated(distances, must)
    n_groups, group = connected_components(must)
    labelled = np.asarray(constraints.get("partial_labels", np.full(n, -1))) >= 0

    def distance(a, b):
        cells = np.ix_(a, b)
        return np.inf if hard and cannot[cells].any() else REDUCE[method](distances[cells])

    clusters = {i: [i] for i in range(n)}
    between = {(a, b): distance([a], [b]) for a, b in combinations(range(n), 2)}
    highest_allowed = 0
    for step, (a, b, height, size) in enumerate(Z):
        a, b = int(a), int(b)
        merged, least = between[a, b], min(between.values())
        if hard and step < n - n_groups:
            assert group[clusters[a][0]] == group[clusters[b][0]]
            assert height == 0
        elif least == np.inf:
            assert highest_allowed < height < np.inf
        else:
            assert merged <= least + 1e-9
            assert abs(height - max(merged, 0)) <= 1e-9
            highest_allowed = height
            if tie_rule and abs(least - 1) < 1e-12:
                tied = [
                    (clusters[c], clusters[d])
                    for (c, d), value in between.items()
                    if abs(value - 1) < 1e-12
                    and not (labelled[clusters[c]].any() and labelled[clusters[d]].any())
                ]
                check_tie(clusters[a], clusters[b], tied, *tie_rule)

        rows = clusters.pop(a) + clusters.pop(b)
        assert size == len(rows)
        between = {pair: value for pair, value in between.items() if not {a, b} & set(pair)}
        between |= {(c, n + step): distance(other, rows) for c, other in clusters.items()}
        clusters[n + step] = rows


def check_tie(a, b, tied, coassociation, X):
    """The highest mean co-association wins, and where there is none, the closest rows."""
    if not tied:
        return
    best = max(coassociation[np.ix_(c, d)].mean() for c, d in tied)
    assert coassociation[np.ix_(a, b)].mean() >= best - 1e-12
    if best == 0 and X is not None:
        assert cdist(X[a], X[b]).min() <= min(cdist(X[c], X[d]).min() for c, d in tied) + 1e-12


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
