"""Several ways to measure the distance between rows. The answers decide which ones count."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.spatial.distance import pdist
from sklearn.utils.extmath import randomized_svd

from eacc._core.scaling import to_unit_box
from eacc._core.types import Floats
from eacc._guided.arithmetic import Table, at_most

MOST_AXES = 100


@dataclass(frozen=True)
class Views:
    """Copies of the features, each centred and with a root mean square norm of 1."""

    raw: Table
    ranged: Table  # every feature has the same range
    standard: Table  # every feature has the same variance
    damped: Table  # ranged, with the directions of more than average variance shrunk
    white: Table  # ranged, with all but the faintest directions of like variance
    compact: Table  # ranged, on at most MOST_AXES principal axes


def make_views(X: Floats) -> Views:
    ranged = X / 2 - X.min(axis=0) / 2  # halves cannot overflow
    ranged = _divide(ranged, ranged.max(axis=0))
    ranged -= ranged.mean(axis=0)
    compact = principal_axes(ranged)
    return Views(
        raw=normalise(principal_axes(to_unit_box(X))),
        ranged=normalise(ranged),
        standard=normalise(_divide(ranged, ranged.std(axis=0))),
        damped=normalise(_whiten(compact, floor=1.0)),
        white=normalise(_whiten(compact, floor=0.1)),
        compact=normalise(compact),
    )


def normalise(features: Table) -> Table:
    centred = features - features.mean(axis=0, dtype=np.float64)
    return _divide(centred, np.linalg.norm(centred) / np.sqrt(len(centred))).astype(np.float32)


def principal_axes(features: Floats) -> Floats:
    if features.shape[1] <= MOST_AXES:
        return features
    sample = features[at_most(5000, len(features))]
    centre = sample.mean(axis=0)
    _, _, axes = randomized_svd(sample - centre, MOST_AXES, n_iter=3, random_state=0)
    return (features - centre) @ axes.T


def first_alike(views: list[Table]) -> list[int]:
    """For each view, the first one with all but the same distances, which can stand in for it."""
    rows = at_most(128, len(views[0]))
    distances = [pdist(view[rows]) for view in views]
    firsts: list[int] = []
    for own in distances:
        tolerance = 0.05 * np.median(own)
        alike = (j for j in firsts if np.sqrt(np.mean((own - distances[j]) ** 2)) < tolerance)
        firsts.append(next(alike, len(firsts)))
    return firsts


def _whiten(centred: Floats, floor: float) -> Floats:
    """Divide each principal axis by its spread, after adding ``floor`` mean variances to each."""
    variances, axes = linalg.eigh(centred.T @ centred)
    spreads = np.sqrt(np.maximum(variances + floor * variances.mean(), 0))
    return centred @ (_divide(axes, spreads) @ axes.T)


def _divide(values: Floats, scales: Floats | np.floating) -> Floats:
    return values / np.where(scales > 0, scales, 1)
