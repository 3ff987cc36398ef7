"""An ensemble from scikit-learn clusterers."""

from typing import Any

import numpy as np
from sklearn.base import OutlierMixin, clone

from eacc._core.parallel import progress_bar
from eacc._core.types import Array, Floats, Seed
from eacc._ensemble.draws import check_k_range, draw_partitions
from eacc._ensemble.ensemble import Ensemble, empty_labels
from eacc._ensemble.jobs import run_on_workers
from eacc._ensemble.overlap import order_by_overlap
from eacc._ensemble.table import read_partition


def clusterer_ensemble(
    X: Floats,
    clusterers: Any,
    n_partitions: int,
    k_range: Any,
    *,
    n_jobs: int | None,
    random_state: Seed,
    verbose: bool,
) -> Ensemble:
    """Fit clones of one clusterer, or of each of a list in turn.

    Each clone gets a fresh ``random_state``, and a fresh ``n_clusters`` if ``k_range`` is given.
    """
    clusterers = _check_clusterers(clusterers)
    bounds = (1, 1) if k_range is None else check_k_range(k_range, len(X))
    if k_range is not None and not any(map(_size_parameters, clusterers)):
        raise ValueError(
            "k_range sets n_clusters, but no clusterer in ensemble has that parameter. "
            "Leave k_range at None."
        )
    labels = empty_labels(n_partitions, len(X), scratch=X.nbytes)
    seeds, ks = draw_partitions(n_partitions, bounds, random_state)
    tasks = [
        (clusterers[p % len(clusterers)], int(seeds[p]), None if k_range is None else int(ks[p]))
        for p in range(n_partitions)
    ]
    with progress_bar("Partitions", n_partitions, verbose) as bar:
        for p, partition in enumerate(run_on_workers(_fit_clone, X, tasks, n_jobs)):
            labels[p] = partition
            bar.update()
    return Ensemble(labels, order_by_overlap(labels))


def _check_clusterers(clusterers: Any) -> list[Any]:
    listed = list(clusterers) if isinstance(clusterers, list | tuple) else [clusterers]
    if not listed:
        raise ValueError("ensemble is an empty list; it needs at least one clusterer.")
    for clusterer in listed:
        if isinstance(clusterer, type):
            name = clusterer.__name__
            raise TypeError(f"ensemble holds the class {name}; pass an instance, as in {name}().")
        if not (
            hasattr(clusterer, "fit_predict") and hasattr(clusterer, "get_params")
        ) or isinstance(clusterer, OutlierMixin):
            raise TypeError(
                "ensemble must be 'kmeans', 'labels', a scikit-learn clusterer (with fit_predict "
                f"and get_params) or a list of clusterers; got {type(clusterer).__name__}."
            )
    return listed


def _parameters(clusterer: Any, name: str) -> list[str]:
    """The full names of a parameter, also inside pipelines."""
    return [key for key in clusterer.get_params() if key.rpartition("__")[2] == name]


def _size_parameters(clusterer: Any) -> list[str]:
    return _parameters(clusterer, "n_clusters")[-1:]


def _fit_clone(X: Floats, clusterer: Any, seed: int, k: int | None) -> Array:
    settings = dict.fromkeys(_parameters(clusterer, "random_state"), seed)
    if k is not None:
        settings |= dict.fromkeys(_size_parameters(clusterer), k)
    # A copy, because some clusterers work in place.
    found = clone(clusterer).set_params(**settings).fit_predict(np.array(X))
    name = f"The result of {type(clusterer).__name__}.fit_predict"
    if np.shape(found) != (len(X),):
        raise ValueError(f"{name} must have shape ({len(X)},); got {np.shape(found)}.")
    return read_partition(found, name)
