"""Cluster real data that scikit-learn bundles, without and with background knowledge."""

import time

import numpy as np
from sklearn.datasets import load_digits

from cnbc import CNBC
from eacc import EAC, GuidedEAC, consistency_index

X, digit = load_digits(return_X_y=True)
rng = np.random.default_rng(0)
n_answers = len(X) // 10

known = np.full(len(X), -1)
rows = rng.choice(len(X), n_answers, replace=False)
known[rows] = digit[rows]

pairs = rng.choice(len(X), (n_answers, 2), replace=False)
same = digit[pairs[:, 0]] == digit[pairs[:, 1]]

print(f"{len(X):,} handwritten digits. Share of them in the right cluster:\n")
print(
    f"{'':10}{'no constraints':>16}{f'{n_answers} pairs':>12}{f'{n_answers} labels':>12}{'fit':>9}"
)
for model in EAC(10, random_state=0), GuidedEAC(10, random_state=0), CNBC(assign_noise=True):
    start = time.perf_counter()
    free = model.fit(X).labels_
    seconds = time.perf_counter() - start
    paired = model.recluster(must_link=pairs[same], cannot_link=pairs[~same]).labels_
    labelled = model.recluster(partial_labels=known).labels_
    a, b, c = (consistency_index(digit, labels) for labels in (free, paired, labelled))
    print(f"{type(model).__name__:10}{a:16.1%}{b:12.1%}{c:12.1%}{seconds:7.2f} s")
