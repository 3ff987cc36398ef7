"""A place in the plane for each row. It depends on X alone, so all the pictures of X agree."""

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from eacc._core.inputs.dataset import Dataset
from eacc._core.inputs.scaling import to_unit_box
from eacc._core.types import Array, DataLike, Features, Floats
from eacc._neighbors import neighbor_graph
from eacc.plot._forces import spread

_MOST_CATEGORIES = 50  # of a column; the rarer ones are drawn as one
_N_NEIGHBORS = 10
_FEWEST_POINTS = 100  # for a layout by neighbours
_START_WIDTH = 10  # of the square that the points start in; the forces act over distances near 1


def read_rows(X: DataLike) -> Features:
    """X as numbers. A table with categories or gaps has no common unit, so it is standardised."""
    rows = Dataset.read(X, "eacc.plot", tables=True, copy=False)
    features, categories = rows.X, list(rows.columns.categories)
    if sparse.issparse(features):
        return features.toarray() if features.shape[1] <= 2 else features
    if rows.empty.all():
        raise ValueError("X holds only NaN, so there is nothing to draw.")
    if not (categories or rows.columns.times or np.isnan(features).any()):
        return features
    known = np.ma.masked_invalid(np.delete(features, categories, axis=1).astype(np.float64))
    known = known / abs(known).max(axis=0)
    parts = [((known - known.mean(axis=0)) / known.std(axis=0)).filled(0)]  # constants are masked
    for codes in features[:, categories].T:
        given = ~np.isnan(codes)
        commonest = np.argsort(-np.bincount(codes[given].astype(np.intp)), kind="stable")
        indicators = codes[:, None] == commonest[:_MOST_CATEGORIES]
        parts.append((indicators - indicators.sum(axis=0) / max(given.sum(), 1)) * given[:, None])
    standard = np.hstack(parts)
    return np.pad(standard, ((0, 0), (0, max(3 - standard.shape[1], 0))))  # never drawn as given


def project(features: Features, X: DataLike) -> tuple[Floats, list[str]]:
    """Two coordinates for each row of ``read_rows(X)``, and their names."""
    n_rows, n_features = features.shape
    if n_features <= 2:
        names = [str(name) for name in getattr(X, "columns", ["feature 0", "feature 1"])]
        points = np.column_stack([features, np.arange(n_rows)])[:, :2]
        return points, [*names[:n_features], "row"][:2]
    points, share = _principal_components(features)
    if share < 0.5 and (rows := Dataset(features)).n_points >= _FEWEST_POINTS:
        points = _by_neighbors(rows.points, points[rows.first_row])[rows.point_of_row]
        return points, ["neighbour layout 1", "neighbour layout 2"]
    return points, ["principal component 1", "principal component 2"]


def _principal_components(features: Features) -> tuple[Floats, float]:
    """The first two, and their share of the variance. For sparse features, 0 stands for that."""
    if sparse.issparse(features):
        # Centring would fill the matrix in, so it follows a projection on a few directions.
        directions = randomized_svd(features, 10, random_state=0)[2]
        return _principal_components(features @ directions.T)[0], 0
    scaled = to_unit_box(features)
    scaled -= scaled.mean(axis=0)
    _, spreads, directions = randomized_svd(scaled, 2, random_state=0)
    points = np.zeros((len(features), 2))  # a single row has only one direction
    points[:, : len(directions)] = (features - features.mean(axis=0)) @ directions.T
    total = np.einsum("ij,ij->", scaled, scaled, dtype=np.float64)
    return points, spreads @ spreads / total if total else 1


def _by_neighbors(points: Features, start: Floats) -> Floats:
    neighbors = neighbor_graph(points, _N_NEIGHBORS, exact=False).indices
    # Ranks keep an outlier from squeezing the rest into one spot.
    places: Array = start.argsort(axis=0).argsort(axis=0) * (_START_WIDTH / len(start))
    n_rounds = int(np.clip(4_000_000 // len(start), 50, 400))
    spread(neighbors, places, n_rounds)
    return places
