"""From beliefs to labels, for the fitted rows and for new ones."""

import numpy as np

from eacc._core.inputs.labels import number_by_first_row
from eacc._core.inputs.scaling import to_unit_box
from eacc._core.types import Floats, Indices
from eacc._guided.model.arithmetic import Table, indicator, margins, sample, squared_distances
from eacc._guided.model.beliefs import Beliefs
from eacc._guided.model.merging import merge_cells
from eacc._guided.model.views import normalise, relevance

N_TRIAL_ROWS = 1500  # enough to compare two scalings to within a point
CLEARLY_BETTER = 0.02  # the share of rows that rescaling must win, to displace the user's units


def decide(beliefs: Beliefs, n_clusters: int) -> tuple[Indices, Floats]:
    """Exactly ``n_clusters`` clusters, and the margin by which each row is in its own."""
    shares, answered = beliefs.shares, beliefs.answered
    labels = shares.argmax(axis=1)
    labels[answered] = beliefs.answered_labels
    if shares.shape[1] > n_clusters:
        cluster_of_class = _join_classes(shares, n_clusters)
        shares, labels = shares @ indicator(cluster_of_class, n_clusters), cluster_of_class[labels]

    # An empty cluster takes the row that loses least by moving: an unanswered one if possible.
    sizes = np.bincount(labels, minlength=n_clusters)
    for empty in np.flatnonzero(sizes == 0):
        loss = shares[np.arange(len(labels)), labels] - shares[:, empty]
        loss[answered] += 2
        row = np.where(sizes[labels] > 1, loss, np.inf).argmin()
        sizes[labels[row]] -= 1
        labels[row], sizes[empty] = empty, 1
    return number_by_first_row(labels), margins(shares, labels).astype(np.float64).clip(-1, 1)


def scales_for_prediction(X: Floats, labels: Indices) -> Floats:
    """Factors of at most 1 for the features, under which a row's nearest shares its label.

    They are all 1, unless weighing the features by their relevance is clearly better.
    """
    rows = sample(N_TRIAL_ROWS, len(X))
    points, labels = to_unit_box(X[rows]), number_by_first_row(labels[rows])
    spreads = points.std(axis=0)
    scales = relevance(points, indicator(labels, labels.max() + 1).toarray())
    scales /= np.where(spreads > 0, spreads, 1)

    def success(view: Table) -> float:
        distances = squared_distances(view, view)
        np.fill_diagonal(distances, np.inf)
        return float(np.mean(labels[distances.argmin(axis=1)] == labels))

    if scales.any() and success(normalise(points * scales)) > success(points) + CLEARLY_BETTER:
        # No feature is dropped, so that a training row stays the nearest to itself.
        return np.maximum(scales / scales.max(), np.finfo(np.float64).eps)
    return np.ones(X.shape[1])


def _join_classes(shares: Table, n_clusters: int) -> Indices:
    """With more classes than clusters, join those that are most often confused."""
    confusion = (shares.T @ shares).astype(np.float64)
    confusion += confusion.T
    return merge_cells(confusion, np.zeros_like(confusion), shares.sum(axis=0), n_clusters)
