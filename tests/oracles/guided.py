"""Naive versions of the parts of GuidedEAC."""

from itertools import combinations, product

import numpy as np
from scipy.spatial.distance import cdist


def merge_cells(sums, pull, sizes, n_clusters, even, of_distances, limit):
    """Score every two clusters afresh at each merge. Returns the set of clusters."""

    def score(pair):
        a, b = (sorted(cluster) for cluster in pair)
        mean = sums[np.ix_(a, b)].sum() / (sizes[a].sum() * sizes[b].sum())
        ward = 1 / sizes[a].sum() + 1 / sizes[b].sum() if even else 1
        excess = limit[1] * max(sizes[a + b].sum() / limit[0] - 1, 0)
        return np.log(1 / mean if of_distances else mean * ward) + pull[np.ix_(a, b)].sum() - excess

    clusters = {frozenset([cell]) for cell in range(len(sizes))}
    while len(clusters) > n_clusters:
        a, b = max(combinations(clusters, 2), key=score)
        clusters = clusters - {a, b} | {a | b}
    return clusters


def posterior(log_prior, pairs, pulls, error):
    """Each row's chance of each cluster, by summing over all the labellings."""
    n_rows, width = log_prior.shape
    shares = np.zeros_like(log_prior)
    for labels in map(np.array, product(range(width), repeat=n_rows)):
        broken = (labels[pairs[:, 0]] == labels[pairs[:, 1]]) != (pulls > 0)
        odds = (error / (1 - error)) ** abs(pulls[broken]).sum()
        weight = np.exp(log_prior[range(n_rows), labels].sum()) * odds
        shares[range(n_rows), labels] += weight
    return shares / shares.sum(axis=1, keepdims=True)


def ridge(points, targets, queries, penalty):
    """Kernel ridge regression with Matérn's kernel of order 3/2."""

    def kernel(first):
        r = np.sqrt(3) * cdist(first, points)
        return (1 + r) * np.exp(-r)

    return kernel(queries) @ np.linalg.solve(
        kernel(points) + penalty * np.eye(len(points)), targets
    )


def open_pairs(must_link, cannot_link, known):
    """The pairs that are neither within a must-link group nor between two cannot-linked ones."""
    must_link, cannot_link = list(must_link), list(cannot_link)
    for i, j in combinations(np.flatnonzero(known >= 0), 2):
        (must_link if known[i] == known[j] else cannot_link).append((i, j))
    group = np.arange(len(known))
    for i, j in must_link:
        group[group == group[i]] = group[j]
    apart = {frozenset([group[i], group[j]]) for i, j in cannot_link}
    return {
        (i, j)
        for i, j in combinations(range(len(known)), 2)
        if group[i] != group[j] and frozenset([group[i], group[j]]) not in apart
    }
