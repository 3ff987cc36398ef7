"""The estimator with constraints."""

from typing import Any, ClassVar, Self

import numpy as np

from cnbc._base import NeighborhoodClusterer
from cnbc._deferral.modes import defer_clusters, defer_neighborhoods
from cnbc._links import Links, make_links
from eacc._core.constraints.given import Constraints, check_constraints
from eacc._core.estimator import warn_if_y_is_partial
from eacc._core.sklearn_compat import StrOptions
from eacc._core.types import DataLike, LabelsLike, PairsLike

_DEFERRALS = {"cluster": defer_clusters, "neighborhood": defer_neighborhoods}


class CNBC(NeighborhoodClusterer):
    """Neighbourhood-based clustering with constraints, after Lasek's C-NBC.

    Must-linked rows always share a cluster, cannot-linked rows and rows of one source never do,
    and no constraints gives the result of `NBC`. Features are not rescaled.

    Parameters
    ----------
    n_neighbors : int, default=15
        The size of a neighbourhood, not counting the row itself. Rows tied with the last
        neighbour are neighbours too.
    defer : {"cluster", "neighborhood"}, default="cluster"
        Which rows wait to be placed under the constraints. ``"cluster"``, our own method, defers
        each cluster that breaks one, and splits it at its weakest bridges. ``"neighborhood"``,
        the paper's method repaired, defers the neighbours of cannot-linked rows.
    metric : {"euclidean", "cosine", "haversine", "precomputed"}, default="euclidean"
        ``"haversine"`` takes latitude and longitude in radians. ``"precomputed"`` takes a square
        matrix of distances, or a sparse neighbour graph in which only stored entries count.
    index : {"auto", "packed", "rtree", "brute", "approximate"}, default="auto"
        How to find neighbours: our packed R-tree, the ``rtree`` package, or brute force.
        ``"auto"`` measures how well the packed tree prunes. All give the same result.
        ``"approximate"`` is for many rows with many features: it may miss up to 3% of the
        neighbours, the same ones every time. Sparse features have one exact search of their own.
    seed_order : {"density", "input"}, default="density"
        Which dense row starts the next cluster: the densest, so that the order of the rows does
        not matter, or the first, as published.
    assign_noise : bool, default=False
        Give each noise row the cluster of the nearest clustered row that the constraints allow.
    n_jobs : int, optional
        Threads for the neighbour search, counted as in joblib. It never changes the result.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Clusters, numbered from 0 in order of first row, with -1 for noise.
    n_clusters_ : int
        The number of clusters.
    ndf_ : ndarray of shape (n_samples,)
        The density factor: how many rows have this one as a neighbour, over how many it has.
    core_sample_indices_ : ndarray
        The dense rows, whose ``ndf_`` is at least 1.
    deferred_ : bool ndarray of shape (n_samples,)
        The rows that were deferred.
    cluster_classes_ : object ndarray of shape (n_clusters_,)
        Each cluster's class in ``partial_labels``, or None.

    Examples
    --------
    >>> from cnbc import CNBC
    >>> X = [[0], [1], [10], [11], [50]]
    >>> model = CNBC(n_neighbors=1).fit(X, must_link=[(3, 4)])
    >>> model.labels_.tolist()
    [0, 0, 1, 1, 1]
    >>> model.recluster(partial_labels=["a", None, None, "b", None]).cluster_classes_.tolist()
    ['a', 'b']
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **NeighborhoodClusterer._parameter_constraints,
        "defer": [StrOptions(set(_DEFERRALS))],
    }

    def __init__(
        self,
        n_neighbors: int = 15,
        *,
        defer: str = "cluster",
        metric: str = "euclidean",
        index: str = "auto",
        seed_order: str = "density",
        assign_noise: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.defer = defer
        self.metric = metric
        self.index = index
        self.seed_order = seed_order
        self.assign_noise = assign_noise
        self.n_jobs = n_jobs

    def fit(
        self,
        X: DataLike,
        y: LabelsLike = None,
        *,
        must_link: PairsLike = None,
        cannot_link: PairsLike = None,
        partial_labels: LabelsLike = None,
        sources: LabelsLike = None,
    ) -> Self:
        """Find the neighbourhoods, and grow clusters that break no constraint.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows to cluster, or with ``metric="precomputed"`` their distances.
        y : ignored
            Pipelines pass scoring labels here. Known labels go in ``partial_labels``.
        must_link, cannot_link : pairs of row positions or sparse matrix, optional
            Rows that belong together, and rows that must stay apart.
        partial_labels : array-like of shape (n_samples,), optional
            Known classes, with -1 or None for the rest.
        sources : array-like of shape (n_samples,), optional
            Where each row comes from, with -1 or None if that is unknown. Two rows of one source
            never share a cluster.

        Returns
        -------
        self

        Raises
        ------
        ConstraintConflict
            If the constraints contradict each other.
        """
        with self._all_or_nothing():
            n_rows = self._read(X)
            per_row = self._aligned(partial_labels=partial_labels, sources=sources)
            constraints = check_constraints(n_rows, must_link, cannot_link, *per_row)
            links = make_links(constraints)
            warn_if_y_is_partial(y, constraints)
            self._measure_density()
            self._cluster(constraints, links)
        return self

    def recluster(
        self,
        *,
        must_link: PairsLike = None,
        cannot_link: PairsLike = None,
        partial_labels: LabelsLike = None,
        sources: LabelsLike = None,
    ) -> Self:
        """Cluster the fitted rows again under new constraints, which replace the old ones.

        It reuses the neighbourhoods, and gives what a fresh `fit` would. It honours
        ``set_params`` on ``defer`` and ``assign_noise``.

        Parameters
        ----------
        must_link, cannot_link, partial_labels, sources : optional
            As in `fit`.

        Returns
        -------
        self
        """
        with self._all_or_nothing():
            self._start_recluster()
            per_row = self._aligned(partial_labels=partial_labels, sources=sources)
            constraints = check_constraints(len(self.labels_), must_link, cannot_link, *per_row)
            self._cluster(constraints, make_links(constraints))
        return self

    def _cluster(self, constraints: Constraints, links: Links | None) -> None:
        sites = self._sites()
        if links is None:
            clusters, deferred = sites.clusters[sites.of_row], np.zeros(len(sites), dtype=bool)
        else:
            clusters, deferred = _DEFERRALS[self.defer](sites, links)
        self._set_labels(clusters, links)
        self.deferred_ = deferred[sites.of_row]
        self.cluster_classes_ = constraints.cluster_classes(self.labels_)
