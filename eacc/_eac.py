"""The evidence accumulation estimator."""

from dataclasses import fields
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from eacc._consensus import Fitted, Request
from eacc._core.constraints.given import check_constraints
from eacc._core.estimator import Clusterer, warn_if_distances, warn_if_y_is_partial
from eacc._core.inputs.chunks import is_chunked
from eacc._core.inputs.features import read_sample_weight
from eacc._core.parallel import progress_bar
from eacc._core.sklearn_compat import HasMethods, Interval, StrOptions
from eacc._core.types import Array, DataLike, Indices, LabelsLike, PairsLike, Seed
from eacc._decision import SIZE_PARAMETERS, Sizes
from eacc._ensemble import Ensemble, Recipe, table_ensemble
from eacc._ensemble.graph.chunks import nearest_in_chunks
from eacc._ensemble.graph.landmarks import Landmarks
from eacc._ensemble.recipe import uneven
from eacc._evidence import Evidence, accumulate
from eacc._hierarchy import make_rules
from eacc._hierarchy.rules import METHOD, PENALTY
from eacc._neighbors import METRICS, NearestRows, embed

_FRACTION = [Interval(Real, 0, 1, closed="right"), None]


class EAC(Clusterer):
    """Evidence accumulation clustering with constraints (Duarte, Fred and Duarte, 2012).

    Many fine partitions vote on which rows belong together, and a constrained linkage extracts
    the consensus from the distances ``1 - co-association``. Features are not rescaled.

    Parameters
    ----------
    n_clusters : int, "auto" or None, default=2
        The number of clusters, or None with a ``distance_threshold``. Hard constraints outrank
        it, with a warning. ``"auto"`` chooses it from the data and the constraints.
    distance_threshold : float, optional
        Make all the merges below this distance instead. Rows that never share a cluster are at 1.
    linkage : {"average", "single", "complete"}, default="average"
        Average link weighs constraints by ``penalty``. The other two never break one. Complete
        link needs a dense matrix, of ``4 * n_samples**2`` bytes.
    penalty : float, default=1.0
        For average link: how much a must-link shortens a distance and a cannot-link lengthens
        it. 0 ignores the constraints, and ``np.inf`` makes them hard.
    ensemble : "kmeans", "graph", "labels", clusterer or list of clusterers, default="kmeans"
        Where the partitions come from. ``"graph"`` grows them along the neighbour graph, in
        near-linear time for any number of features, and takes sparse ``X``. Clusterers are cloned
        in turn, each with a fresh ``random_state``. With ``"labels"``, ``X`` is your own table of
        shape (n_samples, n_partitions).
    metric : {"euclidean", "cosine", "haversine"}, default="euclidean"
        For ``"kmeans"``, ``"graph"`` and `predict`. Clusterers get ``X`` as it is. Haversine takes
        latitude and longitude, in radians.
    n_partitions : int, default=200
        The size of the ensemble.
    k_range : (int, int), optional
        The least and most clusters in a partition. The default is the paper's rule, which gives
        clusters of 12 to 25 rows; clusterers of your own keep their ``n_clusters``.
    max_samples, max_features : float, optional
        The share of the rows, and of the columns, that each partition sees. Rows left out abstain.
    missing_votes : {"apart", "abstain"}, default="apart"
        What a negative or missing label says: that the row is together with nothing, or nothing at
        all. A partition that labels no row never counts.
    min_cluster_size, max_cluster_size : float, optional
        Hard bounds on the rows, or the weight, in each cluster. The rows that lose least move to
        meet them, so ``labels_`` need not be a cut of the dendrogram.
    n_jobs : int, optional
        Counted as in joblib, and never changes the result. The library's kernels run on threads.
        Clusterers, and partitions of samples, run on joblib's backend: by default, processes.
    random_state : int or RandomState, optional
        Seeds the ensemble.
    verbose : bool, default=False
        Show a progress bar for each long phase.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Clusters, numbered from 0 in order of first row.
    n_clusters_ : int
        The number of clusters.
    cluster_classes_ : object ndarray of shape (n_clusters_,)
        Each cluster's commonest class in ``partial_labels``, or None.
    confidence_ : ndarray of shape (n_samples,)
        How firmly each row belongs to its cluster; see `confidence`.
    linkage_matrix_ : ndarray of shape (n_samples - 1, 4)
        The whole dendrogram, in SciPy's form.
    partitions_ : ndarray of shape (n_samples, n_partitions)
        The ensemble, with -1 for no label. It is stored packed, and unpacked on first use.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from eacc import EAC
    >>> X, _ = load_iris(return_X_y=True)
    >>> model = EAC(3, random_state=0).fit(X, must_link=[(0, 1)], cannot_link=[(50, 100)])
    >>> model.labels_[[0, 1, 50, 100]].tolist()
    [0, 0, 1, 2]
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_clusters": [Interval(Integral, 1, None, closed="left"), StrOptions({"auto"}), None],
        "distance_threshold": [Interval(Real, 0, np.inf, closed="both"), None],
        "linkage": [METHOD],
        "penalty": [PENALTY],
        "ensemble": [
            StrOptions({"kmeans", "graph", "labels"}),
            HasMethods("fit_predict"),
            list,
            tuple,
        ],
        "metric": [StrOptions(set(METRICS))],
        "n_partitions": [Interval(Integral, 1, None, closed="left")],
        "k_range": ["array-like", None],
        "max_samples": _FRACTION,
        "max_features": _FRACTION,
        "missing_votes": [StrOptions({"apart", "abstain"})],
        **SIZE_PARAMETERS,
        "n_jobs": [Integral, None],
        "random_state": ["random_state"],
        "verbose": ["verbose"],
    }
    _needs_fit = (
        "ensemble",
        "metric",
        "n_partitions",
        "k_range",
        "max_samples",
        "max_features",
        "missing_votes",
        "random_state",
    )

    def __init__(
        self,
        n_clusters: int | str | None = 2,
        *,
        distance_threshold: float | None = None,
        linkage: str = "average",
        penalty: float = 1.0,
        ensemble: Any = "kmeans",
        metric: str = "euclidean",
        n_partitions: int = 200,
        k_range: tuple[int, int] | None = None,
        max_samples: float | None = None,
        max_features: float | None = None,
        missing_votes: str = "apart",
        min_cluster_size: float | None = None,
        max_cluster_size: float | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.distance_threshold = distance_threshold
        self.linkage = linkage
        self.penalty = penalty
        self.ensemble = ensemble
        self.metric = metric
        self.n_partitions = n_partitions
        self.k_range = k_range
        self.max_samples = max_samples
        self.max_features = max_features
        self.missing_votes = missing_votes
        self.min_cluster_size = min_cluster_size
        self.max_cluster_size = max_cluster_size
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self,
        X: DataLike,
        y: LabelsLike = None,
        *,
        must_link: PairsLike = None,
        cannot_link: PairsLike = None,
        partial_labels: LabelsLike = None,
        sources: LabelsLike = None,
        sample_weight: DataLike = None,
    ) -> Self:
        """Build the ensemble and extract its consensus.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows to cluster, or with ``ensemble="labels"`` their labels. With
            ``ensemble="graph"`` also a sparse matrix, or a Dask array or memory map, which is read
            in chunks.
        y : ignored
            Pipelines pass scoring labels here. Known labels go in ``partial_labels``.
        must_link, cannot_link : pairs of row positions or sparse matrix of weights, optional
            Rows that belong together, and rows that must stay apart.
        partial_labels : array-like of shape (n_samples,), optional
            Known classes, with -1 or None for the rest.
        sources : array-like of shape (n_samples,), optional
            Where each row comes from. Two rows of one source never share a cluster.
        sample_weight : array-like of shape (n_samples,), optional
            Weighs the partitions, the averages and the size bounds. A row of weight 0 gets a label,
            and has no say.

        Returns
        -------
        self
        """
        with self._all_or_nothing():
            self._start_fit(
                X, partial_labels=partial_labels, sources=sources, sample_weight=sample_weight
            )
            recipe = Recipe(*(self._parameter(field.name) for field in fields(Recipe)))
            if self.ensemble == "labels":
                ensemble, landmarks = table_ensemble(X), Landmarks(None, None)
                points, n_rows = None, len(ensemble.order)
            else:
                features, points = recipe.read(X)
                n_rows = features.shape[0]
                if isinstance(self.ensemble, str):  # a clusterer may take distances
                    warn_if_distances(features)
            validate_data(self, X, skip_check_array=True)
            self._weights = read_sample_weight(sample_weight, n_rows)
            request = self._request(n_rows, must_link, cannot_link, partial_labels, sources)
            warn_if_y_is_partial(y, request.rules.given)
            if points is not None:
                request.require_memory(recipe, points)
                ensemble, landmarks = recipe.partition(features, points, self._weights)
                del features
            self._X = points if issparse(points) or isinstance(points, np.ndarray) else None
            self._partitions, self._order = ensemble.packed, ensemble.order
            self._landmarks = tuple(landmarks)
            self._cluster(request)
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

        It reuses the ensemble, and gives what a fresh `fit` with the same integer
        ``random_state`` would. It honours ``set_params`` on ``n_clusters``,
        ``distance_threshold``, ``linkage``, ``penalty`` and the size bounds.

        Parameters
        ----------
        must_link, cannot_link, partial_labels, sources : optional
            As in `fit`.

        Returns
        -------
        self
        """
        with self._all_or_nothing():
            self._start_recluster(partial_labels=partial_labels, sources=sources)
            n_rows = len(self.labels_)
            self._cluster(self._request(n_rows, must_link, cannot_link, partial_labels, sources))
        return self

    def _has_features(self) -> bool:
        return getattr(self, "_fitted_with", vars(self))["ensemble"] != "labels"

    @available_if(_has_features)
    def predict(self, X: DataLike) -> Indices:
        """Give each new row the label of its nearest training row.

        Parameters
        ----------
        X : array-like of shape (n_new, n_features)
            New rows.

        Returns
        -------
        ndarray of shape (n_new,)
        """
        check_is_fitted(self)
        if self._X is None:
            raise ValueError(
                "This EAC was fitted on a Dask array and keeps no copy of it, so it cannot "
                "predict. Fit a classifier on the rows and labels_, or fit on a memory map."
            )
        X = self._check_features(
            X,
            reset=False,
            accept_sparse=self._fitted_with["ensemble"] == "graph",
            keep_float32=True,
        )
        metric = self._fitted_with["metric"]
        points = embed(X, metric)
        if is_chunked(self._X):
            return self.labels_[nearest_in_chunks(self._X, metric, points, self.n_jobs)]
        if "nearest" not in self._cache:
            self._cache["nearest"] = NearestRows(self._X)
        return self.labels_[self._cache["nearest"].find(points, self.n_jobs)]

    def exemplars(self, n: int = 1) -> list[Indices]:
        """Find typical rows of each cluster: those nearest its mean.

        Without features in memory, they are the rows of highest ``confidence_``.

        Parameters
        ----------
        n : int, default=1
            The most rows for one cluster. No two are identical.

        Returns
        -------
        list of ndarray
            For each cluster, the positions of its exemplars, best first.
        """
        check_is_fitted(self)
        return self._fitted().exemplars(self.labels_, self.confidence_, n)

    def coassociation(self) -> csr_array:
        """Build the share of partitions that put each two rows together.

        Returns
        -------
        scipy.sparse.csr_array of shape (n_samples, n_samples)
            Symmetric, with a unit diagonal.
        """
        check_is_fitted(self)
        evidence = self._fitted().evidence
        return (evidence if evidence.fewest_votes == 1 else self._accumulate(thin=False)).to_csr()

    @property
    def partitions_(self) -> Array:
        check_is_fitted(self)
        if "partitions" not in self._cache:
            self._cache["partitions"] = Ensemble(self._partitions, self._order).labels.T
        return self._cache["partitions"]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.ensemble == "graph"
        return tags

    def _migrate(self, state: dict[str, Any]) -> dict[str, Any]:
        state = super()._migrate(state)
        if "partitions_" in state:
            ensemble = Ensemble.of(state.pop("partitions_").T, state["_order"])
            state |= {"_partitions": ensemble.packed, "_weights": None, "_landmarks": (None, None)}
        return state

    def _request(self, n_rows: int, *constraints: PairsLike | LabelsLike) -> Request:
        return Request(
            self._parameter("n_clusters"),
            self.distance_threshold,
            make_rules(self.linkage, self.penalty, check_constraints(n_rows, *constraints)),
            self.penalty,
            Sizes.of(self.min_cluster_size, self.max_cluster_size, self._weights, n_rows),
        )

    def _accumulate(self, thin: bool) -> Evidence:
        ensemble = Ensemble(self._partitions, self._order)
        abstain = self._fitted_with["missing_votes"] == "abstain"
        return accumulate(ensemble, self.n_jobs, abstain=abstain, thin=thin, verbose=self.verbose)

    def _fitted(self) -> Fitted:
        if "fitted" not in self._cache:
            ensemble = Ensemble(self._partitions, self._order)
            evidence = self._accumulate(thin=self._fitted_with["ensemble"] == "graph")
            X, landmarks = None if is_chunked(self._X) else self._X, Landmarks(*self._landmarks)
            self._cache["fitted"] = Fitted(ensemble, evidence, X, landmarks, self._weights)
        return self._cache["fitted"]

    def _cluster(self, request: Request) -> None:
        fitted = self._fitted()
        with progress_bar("Linkage", 1, self.verbose) as bar:
            self.linkage_matrix_, self.labels_ = fitted.cluster(request)
            bar.update()
        self.n_clusters_ = int(self.labels_.max()) + 1
        self.confidence_ = fitted.evidence.confidence(
            self.labels_, uneven(self._weights), self.n_jobs
        )
        self.cluster_classes_ = request.rules.given.cluster_classes(self.labels_)
