"""Size bounds: their cost and compactness beside k-means-constrained, and planted problems."""

import runpy
import warnings
from argparse import Namespace
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
from datasets import birch, load, some_labels
from measure import best_time, peer, print_table, seconds
from sklearn.base import clone
from speed import inertia

from eacc import EAC, GuidedEAC, consistency_index


def cost(options: Namespace) -> None:
    rival = peer("k_means_constrained")
    n = 10_000 if options.quick else 100_000
    cases = [("birch1", *birch(options.data, n), 37, None, n * 29 // 1000)]
    if options.data:
        cases.append(("pendigits", *load("pendigits", options.data), 10, 1000, 1200))

    def table():
        for name, X, y, k, low, high in cases:
            bounded = EAC(k, min_cluster_size=low, max_cluster_size=high, random_state=0)
            calls = {
                "EAC, unbounded": EAC(k, random_state=0).fit_predict,
                "EAC": bounded.fit_predict,
            }
            if k == y.max() + 1:
                for title, call in list(calls.items()):
                    calls[f"{title}, 10% labels"] = partial(call, partial_labels=some_labels(y))
            if rival:
                means = rival.KMeansConstrained(k, low, high, n_init=1, random_state=0)
                calls["k-means-constrained, one start"] = means.fit_predict
            for title, call in calls.items():
                time, labels = best_time(partial(call, X), repeats=1)
                sizes = np.bincount(labels)
                yield [
                    name,
                    title,
                    seconds(time),
                    f"{sizes.min():,} to {sizes.max():,}",
                    f"{inertia(X, labels) / inertia(X, 0 * labels):.4f}",
                    f"{consistency_index(y, labels):.3f}",
                ]

    header = ["Data", "Method".ljust(30), "Time", "Sizes".ljust(14), "Variance left"]
    print_table("Bounded clusters", [*header, "Consistency index"], table())


def planted(options: Namespace) -> None:
    """The generator and the checker are those of the tests."""
    oracle = runpy.run_path(str(Path(__file__).parents[1] / "tests/oracles/planted.py"))
    names = ["Found", "Another number of clusters", "Refused", "Something hard broken"]

    def outcome(model: EAC | GuidedEAC, seed: int) -> str:
        X, parameters, fit = oracle["planted_case"](seed, 400 if seed % 100 == 0 else None)
        shared = {name: parameters[name] for name in parameters.keys() & model.get_params()}
        try:
            with warnings.catch_warnings(action="ignore"):
                labels = clone(model).set_params(**shared).fit_predict(X, **fit)
        except ValueError:
            return names[2]
        if oracle["broken"](labels, parameters, fit):
            return names[3]
        return names[len(set(labels)) != parameters["n_clusters"]]

    def row(model: EAC | GuidedEAC) -> list[object]:
        counts = Counter(outcome(model, seed) for seed in range(1000 if options.quick else 100_000))
        return [type(model).__name__, *(counts[name] for name in names)]

    models = [
        EAC(n_partitions=4, random_state=0),
        GuidedEAC(error_rate=0, n_partitions=8, random_state=0),
    ]
    print_table("Problems with a planted solution", ["Estimator", *names], map(row, models))


PARTS = {"cost": cost, "planted": planted}
