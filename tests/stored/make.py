"""Store an example of each estimator in the current format. Existing files are never replaced."""

import pickle
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

from cnbc import CNBC, NBC
from eacc import EAC, GuidedEAC
from eacc._core.estimator import FORMAT

blob = np.arange(45) % 3
X = 20 * np.eye(3)[blob] + np.random.default_rng(0).normal(size=(45, 3))
known = ["a", "b", "c"] + [None] * 42
table = np.column_stack([blob, blob == 0, np.arange(45) % 6])
constraints = {"partial_labels": known, "must_link": [(3, 6)], "cannot_link": [(3, 4)]}

models = {
    "EAC": EAC(3, n_partitions=10, random_state=0).fit(X, **constraints),
    "EAC-labels": EAC(3, ensemble="labels").fit(table, **constraints),
    "GuidedEAC": GuidedEAC(3, n_partitions=20, random_state=0).fit(X, **constraints),
    "NBC": NBC(14).fit(X),
    "CNBC": CNBC(14).fit(X, **constraints),
    "CNBC-precomputed": CNBC(14, metric="precomputed").fit(cdist(X, X), **constraints),
}
for name, model in models.items():
    path = Path(__file__).with_name(f"{FORMAT}-{name}.pickle")
    if not path.exists():
        path.write_bytes(pickle.dumps(model, protocol=4))
