"""Several ways to measure the distance between rows. The answers decide which ones count."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.spatial.distance import pdist
from sklearn.utils.extmath import randomized_svd

from eacc._core.inputs.scaling import to_unit_box
from eacc._core.memory import require_memory
from eacc._core.types import Floats
from eacc._guided.model.arithmetic import Table, sample

MOST_AXES = 100  # wider data are reduced to their principal axes, as the rest is mostly noise
N_SAMPLED = 5000  # rows enough to estimate those axes, and percentiles
FENCE = 2.0  # how far past the 1st and 99th percentiles a value may lie, in units of their gap
ALIKE = 0.05  # views whose distances differ by less than this share are not worth having twice


@dataclass(frozen=True)
class Views:
    """Copies of the features, each centred and with a root mean square norm of 1."""

    ranged: Table  # every feature has the same range
    white: Table  # ranged, with all but the faintest directions of like variance
    standard: Table  # every feature has the same variance; the only view that keeps them all
    for_ensembles: list[tuple[Table, float]]  # distinct views, with their log-odds of being right


def make_views(X: Floats) -> Views:
    require_memory(
        4 * X.nbytes + 16 * len(X) * min(X.shape[1], MOST_AXES),
        f"Scaling {len(X):,} rows of {X.shape[1]:,} features",
        "Use fewer features, or cluster a sample of the rows.",
    )
    X = _tame_outliers(X / 4)  # differences of quarters cannot overflow
    raw = normalise(_principal_axes(to_unit_box(X)))
    X -= X.min(axis=0)
    X = _divide(X, X.max(axis=0))
    X -= X.mean(axis=0)
    axes = _principal_axes(X)
    ranged, white = normalise(axes), normalise(_whiten(axes, floor=0.1))
    damped = normalise(_whiten(axes, floor=1.0))  # shrinks only the directions of large variance

    # With no answers to judge by, equal ranges are most often right.
    candidates = [ranged, damped, raw, white]
    odds = np.bincount(first_alike(candidates), weights=[4.5, 2.7, 1, 1])
    for_ensembles = [(candidates[i], np.log(odds[i])) for i in np.flatnonzero(odds)]
    return Views(ranged, white, normalise(_divide(X, X.std(axis=0))), for_ensembles)


def normalise(features: Table) -> Table:
    centred = features - features.mean(axis=0, dtype=np.float64)
    centred /= np.linalg.norm(centred) / np.sqrt(len(centred)) or 1
    return centred.astype(np.float32)


def relevance(features: Table, shares: Table) -> Table:
    """For each feature, its spread between the clusters over its spread within them."""
    features = features - features.mean(axis=0, dtype=np.float64)
    sums = shares.T @ features
    between = _divide(sums**2, shares.sum(axis=0)[:, None]).sum(axis=0)
    explained = _divide(between, np.square(features).sum(axis=0))
    return np.sqrt(explained / (1.1 - explained))  # the extra tenth bounds a perfect feature


def first_alike(views: list[Table]) -> list[int]:
    """For each view, the first one with all but the same distances, which can stand in for it."""
    rows = sample(128, len(views[0]))
    distances = [pdist(view[rows]) for view in views]
    firsts: list[int] = []
    for own in distances:
        tolerance = ALIKE * np.median(own)
        alike = (j for j in firsts if np.sqrt(np.mean((own - distances[j]) ** 2)) < tolerance)
        firsts.append(next(alike, len(firsts)))
    return firsts


def _tame_outliers(X: Floats) -> Floats:
    """Clip wild values, any one of which would squash the rest of its feature to a point."""
    ordered = np.sort(X[sample(N_SAMPLED, len(X))], axis=0)
    n_outer = len(ordered) // 100
    low, high = ordered[n_outer], ordered[-1 - n_outer]
    with np.errstate(over="ignore"):
        room = np.where(high > low, FENCE * (high - low), np.inf)
        return np.clip(X, low - room, high + room, out=X)


def _principal_axes(features: Floats) -> Floats:
    if features.shape[1] <= MOST_AXES:
        return features
    some = features[sample(N_SAMPLED, len(features))]
    centre = some.mean(axis=0)
    _, _, axes = randomized_svd(some - centre, MOST_AXES, n_iter=3, random_state=0)
    return features @ axes.T - centre @ axes.T


def _whiten(centred: Floats, floor: float) -> Floats:
    """Divide each principal axis by its spread, after adding ``floor`` mean variances to each."""
    variances, axes = linalg.eigh(centred.T @ centred)
    spreads = np.sqrt(np.maximum(variances + floor * variances.mean(), 0))
    return centred @ (_divide(axes, spreads) @ axes.T)


def _divide(values: Table, scales: Table) -> Floats:
    return values / np.where(scales > 0, scales, np.float64(1))
