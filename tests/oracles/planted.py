"""Problems with a planted solution, and a checker that shares no code with the library."""

from collections import Counter

import numpy as np


def planted_case(seed, n_rows=None):
    """Features, parameters of EAC and arguments of its fit, all met by some hidden clustering."""
    rng = np.random.default_rng(seed)
    n = n_rows or int(rng.integers(6, 40))
    k = int(rng.integers(2, min(6, n // 2) + 1))
    truth = rng.permutation(np.append(np.arange(k), rng.choice(k, n - k, p=rng.dirichlet([3] * k))))
    X = rng.choice([0, 2, 6]) * rng.normal(size=(k, 2))[truth] + rng.normal(size=(n, 2))
    X = [X, X.round(), X[rng.integers(n // 2, size=n)]][rng.integers(3)]  # ties, duplicates

    fit = {}
    if rng.random() < 0.5:
        weights = [rng.integers(4, size=n), rng.lognormal(size=n)][rng.integers(2)]
        weights[np.unique(truth, return_index=True)[1]] += 1
        fit["sample_weight"] = weights
    pairs = rng.integers(n, size=(rng.choice([0, n // 4, n]), 2))
    same = truth[pairs[:, 0]] == truth[pairs[:, 1]]
    fit |= {"must_link": pairs[same], "cannot_link": pairs[~same]}
    if rng.random() < 0.3:
        fit["partial_labels"] = np.where(rng.random(n) < 0.2, truth, -1)
    if rng.random() < 0.3:
        places = np.array([(truth[:row] == truth[row]).sum() for row in range(n)])
        fit["sources"] = np.where(rng.random(n) < rng.choice([0.3, 1]), places, -1)

    sizes, slack = np.bincount(truth, fit.get("sample_weight")), rng.choice([0, 0.1, 0.3])
    bounds = {
        "min_cluster_size": sizes.min() * (1 - slack),
        "max_cluster_size": sizes.max() * (1 + slack),
    }
    bounds.pop(rng.choice([*bounds, "neither"]), None)
    linkage = str(rng.choice(["average", "single", "complete"]))
    return X, {"n_clusters": k, "linkage": linkage, "penalty": np.inf, **bounds}, fit


def broken(labels, parameters, fit):
    """The names of the hard constraints that the labels break."""
    labels = list(labels)
    sizes = Counter()
    for label, weight in zip(labels, fit.get("sample_weight", [1] * len(labels)), strict=True):
        sizes[label] += weight
    classes, sources = (
        [(value, labels[row]) for row, value in enumerate(fit.get(name, [])) if value != -1]
        for name in ("partial_labels", "sources")
    )
    holds = {
        "min": min(sizes.values()) >= parameters.get("min_cluster_size", 0) - 1e-9,
        "max": max(sizes.values()) <= parameters.get("max_cluster_size", np.inf) + 1e-9,
        "must": all(labels[i] == labels[j] for i, j in fit.get("must_link", [])),
        "cannot": all(labels[i] != labels[j] for i, j in fit.get("cannot_link", [])),
        "classes": len(set(classes)) == len(dict(classes)) == len({c for _, c in classes}),
        "sources": len(set(sources)) == len(sources),
    }
    return [name for name, held in holds.items() if not held]
