"""Store an example of each estimator in the current format. Existing files are never replaced."""

import pickle
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import cdist

from cnbc import CNBC, NBC
from eacc import EAC, Collection, GuidedEAC
from eacc._collection import storage
from eacc._core.estimator import FORMAT

blob = np.arange(45) % 3
X = 20 * np.eye(3)[blob] + np.random.default_rng(0).normal(size=(45, 3))
known = ["a", "b", "c"] + [None] * 42
table = np.column_stack([blob, blob == 0, np.arange(45) % 6])
constraints = {"partial_labels": known, "must_link": [(3, 6)], "cannot_link": [(3, 4)]}
weighted = constraints | {"sample_weight": 1 + np.arange(45) % 4}

dates = pd.DataFrame({f"day {j}": pd.to_datetime(19_000 + X[:, j], unit="D") for j in range(3)})
dates = dates.astype("datetime64[us]")
mixed = pd.DataFrame(
    {
        "colour": np.where(np.arange(45) == 7, None, np.array(["red", "green", "blue"])[blob]),
        "mass": np.where(np.arange(45) == 8, np.nan, X[:, 0]),
        "tagged": blob == 1,
        "day": dates["day 2"],
    }
)

with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
    np.save(Path(folder, "X.npy"), X)
    mapped = np.load(Path(folder, "X.npy"), mmap_mode="r")
    options = {"n_partitions": 20, "random_state": 0}
    graph = options | {"ensemble": "graph", "metric": "cosine"}
    models = {
        "EAC": EAC(3, n_partitions=10, random_state=0).fit(X, **constraints),
        "EAC-labels": EAC(3, ensemble="labels").fit(table, **constraints),
        "EAC-dates": EAC(3, **options).fit(dates, **weighted),
        "EAC-mapped": EAC(3, **graph).fit(mapped, **weighted),
        "GuidedEAC": GuidedEAC(3, **options).fit(X, **constraints),
        "GuidedEAC-dates": GuidedEAC(3, **options).fit(dates, **constraints),
        "GuidedEAC-mixed": GuidedEAC(3, **options).fit(mixed, **weighted),
        "GuidedEAC-sparse": GuidedEAC(3, **options).fit(sparse.csr_array(X), **constraints),
        "NBC": NBC(14).fit(X),
        "NBC-dates": NBC(14).fit(dates),
        "CNBC": CNBC(14).fit(X, **constraints),
        "CNBC-precomputed": CNBC(14, metric="precomputed").fit(cdist(X, X), **constraints),
    }
    for name, model in models.items():
        path = Path(__file__).with_name(f"{FORMAT}-{name}.pickle")
        if not path.exists():
            path.write_bytes(pickle.dumps(model, protocol=4))

path = Path(__file__).with_name(f"{storage.FORMAT}-Collection.eacc")
if not path.exists():
    rows = Collection(mixed, range(45), GuidedEAC(3, **options))
    rows.label({0: "a", 1: "b"})
    rows.label({2: "c"}, by="llm")
    rows.link(must_link=[(3, 6)], cannot_link=[(3, 4)])
    rows.merge([1, 2], name="both")
    rows.save(path)
