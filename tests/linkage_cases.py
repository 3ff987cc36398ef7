"""Random problems for every linkage."""

import numpy as np
from oracles.hierarchy import random_constraints, random_sources
from scipy.spatial.distance import pdist

from eacc._hierarchy.sparse import average
from eacc._hierarchy.ties import breaking

SETTINGS = [
    ("average", 0.0),
    ("average", 0.25),
    ("average", 1.0),
    ("average", np.inf),
    ("single", 1.0),
    ("complete", 1.0),
]
SEEDS = range(16)


def draw(seed, method, penalty):
    rng = np.random.default_rng(seed)
    # The first two are past the vector loops' widths, the prefetch distance and the marked sources.
    n = 160 if seed < 2 else int(rng.choice([2, 3, 7, 15, 28, 45]))
    hard = method != "average" or penalty == np.inf
    constraints = random_constraints(rng, n, hard)
    if seed % 2:
        constraints["sources"] = random_sources(rng, n, constraints if hard else None)
    return rng, n, constraints


def random_distances(rng, n):
    """Euclidean, on a grid with ties and identical rows, or not a metric at all."""
    return [
        pdist(rng.random((n, 2))),
        pdist(rng.integers(3, size=(n, 2)), "cityblock"),
        rng.random(n * (n - 1) // 2) ** 3,
    ][rng.integers(3)]


def force_fall_backs(monkeypatch):
    """Start at once what only hubs or very many refusals would."""
    monkeypatch.setattr(average, "STEPS_PER_ENTRY", 0)
    monkeypatch.setattr(average, "SPARE_STEPS", 10)
    monkeypatch.setattr(average, "HUB_STEPS", 3)
    monkeypatch.setattr(breaking, "_REFUSALS", 0)
    monkeypatch.setattr(breaking, "_REFUSALS_PER_LINK", 0)
