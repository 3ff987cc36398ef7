"""The estimator without constraints."""

from typing import Self

from cnbc._base import NeighborhoodClusterer
from eacc._core.estimator import warn_if_y_is_partial
from eacc._core.types import DataLike, LabelsLike


class NBC(NeighborhoodClusterer):
    """Neighbourhood-based clustering (Zhou, Zhao, Guan and Huang, 2005).

    A row is dense if it is a neighbour of at least as many rows as it has neighbours. Clusters
    grow through dense rows, so they can differ in shape and density. Features are not rescaled.

    Parameters
    ----------
    n_neighbors : int, default=15
        The size of a neighbourhood, not counting the row itself. Rows tied with the last
        neighbour are neighbours too.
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
        Give each noise row the cluster of the nearest clustered row.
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

    See Also
    --------
    CNBC : The same, with must-links, cannot-links and partial labels.

    Examples
    --------
    >>> from cnbc import NBC
    >>> NBC(n_neighbors=1).fit([[0], [1], [10], [11], [50]]).labels_.tolist()
    [0, 0, 1, 1, -1]
    """

    def __init__(
        self,
        n_neighbors: int = 15,
        *,
        metric: str = "euclidean",
        index: str = "auto",
        seed_order: str = "density",
        assign_noise: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.index = index
        self.seed_order = seed_order
        self.assign_noise = assign_noise
        self.n_jobs = n_jobs

    def fit(self, X: DataLike, y: LabelsLike = None) -> Self:
        """Find the neighbourhoods, and grow clusters through the dense rows.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows to cluster, or with ``metric="precomputed"`` their distances.
        y : ignored
            Pipelines pass scoring labels here.

        Returns
        -------
        self
        """
        with self._all_or_nothing():
            self._read(X)
            warn_if_y_is_partial(y, None)
            self._measure_density()
            self._cluster()
        return self

    def recluster(self) -> Self:
        """Label the fitted rows again, after ``set_params`` on ``assign_noise``.

        Returns
        -------
        self
        """
        with self._all_or_nothing():
            self._start_recluster()
            self._cluster()
        return self

    def _cluster(self) -> None:
        sites = self._sites()
        self._set_labels(sites.clusters[sites.of_row])
