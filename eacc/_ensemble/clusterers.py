"""An ensemble from scikit-learn clusterers."""

from functools import partial
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import OutlierMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from eacc._core.types import Array, Floats
from eacc._ensemble.members import Member
from eacc._ensemble.table import read_partition


def clusterer_members(clusterers: Any, k_range: Any) -> list[Member]:
    """Members that fit clones of one clusterer, or of each of a list.

    Each clone gets a fresh ``random_state``, and a fresh ``n_clusters`` if ``k_range`` is given.
    """
    clusterers = _check_clusterers(clusterers)
    if k_range is not None and not any(map(size_parameters, clusterers)):
        raise ValueError(
            "k_range sets n_clusters, but no clusterer in ensemble has that parameter. "
            "Leave k_range at None."
        )
    return [partial(_fit_clone, each, resize=k_range is not None) for each in clusterers]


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
                "ensemble must be 'auto', 'kmeans', 'graph', 'labels', a scikit-learn clusterer "
                f"(with fit_predict and get_params) or a list of them; "
                f"got {type(clusterer).__name__}."
            )
    return listed


def _parameters(clusterer: Any, name: str) -> list[str]:
    """The full names of a parameter, also inside pipelines."""
    return [key for key in clusterer.get_params() if key.rpartition("__")[2] == name]


def size_parameters(clusterer: Any) -> list[str]:
    return _parameters(clusterer, "n_clusters")[-1:]


def seeded_clone(clusterer: Any, seed: int, k: int | None) -> Any:
    """A clone with this ``random_state``, and with ``k`` clusters if that is given."""
    settings = dict.fromkeys(_parameters(clusterer, "random_state"), seed)
    if k is not None:
        settings |= dict.fromkeys(size_parameters(clusterer), k)
    return clone(clusterer).set_params(**settings)


def _weight_keywords(estimator: Any) -> list[str]:
    """The keywords that pass weights to an estimator, or to each step that takes them."""
    if isinstance(estimator, Pipeline):
        steps = estimator.steps
        return [f"{name}__{key}" for name, step in steps for key in _weight_keywords(step)]
    return ["sample_weight"] if has_fit_parameter(estimator, "sample_weight") else []


def _fit_clone(
    clusterer: Any, X: Floats, weights: Floats | None, seed: int, k: int, *, resize: bool
) -> Array:
    names = [] if weights is None else _weight_keywords(clusterer)
    # Copies, because some clusterers work in place. Routing would refuse the steps' keywords.
    with config_context(enable_metadata_routing=False):
        found = seeded_clone(clusterer, seed, k if resize else None).fit_predict(
            np.array(X), **{name: np.array(weights) for name in names}
        )
    name = f"The result of {type(clusterer).__name__}.fit_predict"
    if np.shape(found) != (len(X),):
        raise ValueError(f"{name} must have shape ({len(X)},); got {np.shape(found)}.")
    return read_partition(found, name)
