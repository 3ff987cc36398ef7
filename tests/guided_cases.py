"""Generated data for GuidedEAC, and true answers about it."""

import numpy as np
import pandas as pd
from scipy import sparse

from eacc import GuidedEAC, consistency_index, sample_pairs


def fitted(X, n_clusters, seed=0, **answers):
    return GuidedEAC(n_clusters, n_partitions=60, random_state=seed).fit(X, **answers)


def reveal(y, rows):
    known = np.full(len(y), -1)
    known[rows] = y[rows]
    return known


def judge(y, pairs):
    same = y[pairs[:, 0]] == y[pairs[:, 1]]
    return {"must_link": pairs[same], "cannot_link": pairs[~same]}


def score(X, y, kind, budget, seed):
    """The consistency index after ``budget`` true answers. Chosen ones come in five rounds."""
    model, of_pairs = fitted(X, y.max() + 1, seed), kind.endswith("pairs")
    if kind.startswith("random"):
        rows = np.random.default_rng(seed).permutation(len(y))[:budget]
        rounds = [lambda: sample_pairs(0 * y, budget, random_state=seed) if of_pairs else rows]
    else:
        suggest = model.suggest_pairs if of_pairs else model.suggest_points
        rounds = [lambda: suggest(budget // 5)] * (0 if kind == "none" else 5)
    asked = np.empty((0, 2) if of_pairs else 0, int)
    for ask in rounds:
        asked = np.concatenate([asked, ask()])
        model.recluster(**judge(y, asked) if of_pairs else {"partial_labels": reveal(y, asked)})
    return consistency_index(y, model.labels_)


def wide_rows(sizes, spread=0.5, seed=0):
    """Like embeddings: classes in a subspace of 20 dimensions, with noise in all 160."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    hidden = rng.normal(rng.normal(size=(len(sizes), 20))[y], spread)
    return rng.normal(hidden @ rng.normal(size=(20, 160)), 2).astype(np.float32), y


def topics():
    """Counts of twelve words a text, half of them from its topic's twenty."""
    rng = np.random.default_rng(0)
    y = rng.integers(8, size=600)
    words = np.c_[
        20 * y[:, None] + rng.integers(20, size=(600, 6)), rng.integers(900, size=(600, 6))
    ]
    return sparse.csr_array((np.ones(words.size), (np.arange(600).repeat(12), words.ravel()))), y


def mixed_table():
    """Three species. Sex shifts their measurements a little, and one species lives at all sites."""
    rng = np.random.default_rng(0)
    y, female = rng.integers(3, size=360), rng.random(360) < 0.5
    centres = np.array([[0, 4, 0, 0], [4.5, 4, 1, 0], [4, 0, 5, 4]])[y]
    table = pd.DataFrame(rng.normal(centres - female[:, None]), columns=list("abcd"))
    sites = np.where(y == 0, rng.integers(3, size=360), y)
    return table.assign(sex=np.where(female, "f", "m"), site=np.array(list("xyz"))[sites]), y
