"""The paper's ensemble: Lloyd's k-means from random rows, with a random number of clusters."""

import threading
from typing import Any

import numpy as np
from joblib import effective_n_jobs

from eacc._core.types import Array, Floats, Seed
from eacc._ensemble.boxes import BoxLloyd
from eacc._ensemble.draws import check_k_range, default_k_range, draw_partitions
from eacc._ensemble.ensemble import Ensemble, empty_labels
from eacc._ensemble.jobs import dask_client, progress_bar, run_on_threads, run_on_workers
from eacc._ensemble.leaves import Leaves, distinct_rows, make_leaves
from eacc._ensemble.lloyd import Lloyd


def kmeans_ensemble(
    X: Floats,
    n_partitions: int,
    k_range: Any,
    *,
    n_jobs: int | None,
    random_state: Seed,
    verbose: bool,
) -> Ensemble:
    """Run k-means ``n_partitions`` times. Identical rows always share a cluster."""
    if k_range is not None:
        k_range = check_k_range(k_range, len(X))
    labels = empty_labels(n_partitions, len(X), scratch=4 * X.nbytes + 64 * len(X))
    rows, numbers = distinct_rows(X)
    seeds, ks = draw_partitions(
        n_partitions, k_range or default_k_range(len(X), len(rows)), random_state
    )
    ks = np.minimum(ks, len(rows))
    max_k = int(ks.max())
    leaves = make_leaves(rows, numbers, max_k, oblique=False)
    del rows, numbers
    kernel = BoxLloyd

    with progress_bar(n_partitions, verbose) as bar:
        if dask_client():
            tasks = ((kernel, seed, k) for seed, k in zip(seeds, ks, strict=True))
            for p, found in enumerate(run_on_workers(_one_partition, leaves, tasks, n_jobs)):
                np.take(found, leaves.places, out=labels[p], mode="clip")
                bar.update()
        else:
            waiting = iter(range(n_partitions))

            def work(stop: threading.Event) -> None:
                lloyd = kernel(leaves, max_k, stop)
                for p in waiting:
                    lloyd.run(seeds[p], ks[p])
                    lloyd.write_labels(labels[p])
                    bar.update()

            run_on_threads(work, min(effective_n_jobs(n_jobs), n_partitions))
    return Ensemble(labels, np.argsort(leaves.places, kind="stable"))


def _one_partition(leaves: Leaves, kernel: type[Lloyd], seed: int, k: int) -> Array:
    """The labels of the distinct rows."""
    return kernel(leaves, k, threading.Event()).run(seed, k)
