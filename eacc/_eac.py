"""The evidence accumulation estimator."""

from dataclasses import fields, replace
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from eacc._core.constraints.given import check_constraints
from eacc._core.estimator import Clusterer, older_dataset, warn_if_distances, warn_if_y_is_partial
from eacc._core.inputs.chunks import is_chunked, is_dask
from eacc._core.inputs.dataset import Dataset
from eacc._core.inputs.features import read_features, read_sample_weight
from eacc._core.inputs.order import aligned, row_index
from eacc._core.notices import warn
from eacc._core.parallel import progress_bar
from eacc._core.sklearn_compat import HasMethods, Interval, StrOptions
from eacc._core.types import Array, DataLike, Features, Indices, LabelsLike, PairsLike, Seed
from eacc._decision import SIZE_PARAMETERS, Sizes, mend_cut, points_of_partitions
from eacc._ensemble import Ensemble, Recipe, build_ensemble, table_ensemble, voting_weights
from eacc._evidence import Evidence, accumulate
from eacc._evidence.exemplars import centrality, choose_exemplars
from eacc._granularity import N_CLUSTERS, Levels, find_levels
from eacc._hierarchy import Consensus, Positions, link_consensus, make_rules, require_condensed
from eacc._hierarchy.consensus import COMPLETE_LINK_ADVICE
from eacc._hierarchy.rules import METHOD, PENALTY
from eacc._neighbors import METRICS, NearestRows, embed, nearest_in_chunks
from eacc._request import Request

_FRACTION = [Interval(Real, 0, 1, closed="right"), None]
_RECIPE = [field.name for field in fields(Recipe)]

# The weight, beside the heaviest, of a row that has none. Averages need a positive one, and this
# vanishes in every sum.
_WEIGHTLESS = 2.0**-80


class EAC(Clusterer):
    """Evidence accumulation clustering with constraints (Duarte, Fred and Duarte, 2012).

    Many fine partitions vote on which rows belong together, and a constrained linkage extracts
    the consensus from the distances ``1 - co-association``. Features are not rescaled.

    Parameters
    ----------
    n_clusters : int, "auto", range or None, default=2
        The number of clusters, or None with a ``distance_threshold``. Hard constraints outrank
        it, with a warning. ``"auto"`` chooses it from the data and the constraints, and a range
        does so among its own numbers.
    distance_threshold : float, optional
        Make all the merges below this distance instead. Rows that never share a cluster are at 1.
    linkage : {"average", "single", "complete"}, default="average"
        Average link weighs constraints by ``penalty``. The other two never break one. Complete
        link needs a dense matrix, of ``4 * n_samples**2`` bytes.
    penalty : float, default=1.0
        For average link: how much a must-link shortens a distance and a cannot-link lengthens
        it. 0 ignores the constraints, and ``np.inf`` makes them hard.
    ensemble : "auto", "kmeans", "graph", "labels", clusterer or list of them, default="auto"
        Where the partitions come from. ``"kmeans"`` is the paper's. ``"graph"`` grows them along
        the neighbour graph, in near-linear time for any number of features. ``"auto"`` is
        ``"kmeans"`` unless ``X`` is sparse, chunked, or of a shape that would take it over about
        ten seconds. Past 200,000 dense rows, and for at most 200 clusters, its graph links 50,000
        landmarks, which the other rows follow. Clusterers are cloned in turn, each with a fresh
        ``random_state``. With ``"labels"``, ``X`` is your own table of shape
        (n_samples, n_partitions).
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
    ensemble_ : {"kmeans", "graph", "labels", "clusterers"}
        The kind of ensemble that was built.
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
        "n_clusters": [*N_CLUSTERS, None],
        "distance_threshold": [Interval(Real, 0, np.inf, closed="both"), None],
        "linkage": [METHOD],
        "penalty": [PENALTY],
        "ensemble": [
            StrOptions({"auto", "kmeans", "graph", "labels"}),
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
    _sketch: tuple[Any, ...]
    _on_landmarks: bool | None  # None if no request would put the graph on landmarks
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
        n_clusters: int | str | range | None = 2,
        *,
        distance_threshold: float | None = None,
        linkage: str = "average",
        penalty: float = 1.0,
        ensemble: Any = "auto",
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
            The rows to cluster, or with ``ensemble="labels"`` their labels. The graph also takes a
            sparse matrix, or a Dask array or memory map, which is read in chunks.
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
            self._start_fit()
            recipe = Recipe(*map(self._parameter, _RECIPE))
            if self.ensemble == "labels":
                n_rows = self._read_partitions(X, sample_weight)
            else:
                features = self._read_features(X, sample_weight, recipe)
                n_rows = features.shape[0]
            self.ensemble_ = recipe.kind(self._data)
            request = self._request(n_rows, must_link, cannot_link, partial_labels, sources)
            warn_if_y_is_partial(y, request.rules.given)
            if self.ensemble != "labels":
                self._partition(recipe, request, features)
                del features
                stays_behind = self._data.chunked and is_dask(X)
                self._data = replace(self._data, X=None) if stays_behind else self._data.sealed()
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
            self._start_recluster()
            n_rows = len(self.labels_)
            request = self._request(n_rows, must_link, cannot_link, partial_labels, sources)
            if self._on_landmarks not in (None, request.is_coarse):
                self._partition_again(request)
            self._cluster(request)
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
        new, data, metric = self._read_new(X).X, self._data, self._fitted_with["metric"]
        if data.X is None:
            raise ValueError(
                "This EAC was fitted on a Dask array and keeps no copy of it, so it cannot "
                "predict. Use GuidedEAC, or fit on a memory map."
            )
        points = embed(new, metric)
        if data.chunked:
            return self.labels_[nearest_in_chunks(data.chunks(), metric, points, self.n_jobs)]
        if "nearest" not in self._cache:
            # An empty row would be the nearest to most of the unit rows.
            filled = np.flatnonzero(~data.empty) if data.has_unit_rows else None
            self._cache["nearest"] = NearestRows(data.X, filled)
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
        consensus, labels, X = self._consensus(), self.labels_, self._points_in_memory
        weights = np.ones(len(labels)) if consensus.weights is None else consensus.weights
        typicality = self.confidence_ if X is None else centrality(X, labels, weights)
        typicality = np.where(weights > _WEIGHTLESS, typicality, -np.inf)
        points = consensus.evidence.node_of_row if X is None else self._data.point_of_row
        return choose_exemplars(labels, typicality, points, n)

    def coassociation(self) -> csr_array:
        """Build the share of partitions that put each two rows together.

        Returns
        -------
        scipy.sparse.csr_array of shape (n_samples, n_samples)
            Symmetric, with a unit diagonal.
        """
        check_is_fitted(self)
        evidence = self._consensus().evidence
        return (evidence if evidence.fewest_votes == 1 else self._accumulate(thin=False)).to_csr()

    @property
    def partitions_(self) -> Array:
        check_is_fitted(self)
        if "partitions" not in self._cache:
            self._cache["partitions"] = Ensemble(self._partitions, self._order).labels.T
        return self._cache["partitions"]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.ensemble in ("auto", "graph")
        return tags

    def _migrate(self, state: dict[str, Any]) -> dict[str, Any]:
        state = super()._migrate(state)
        if "labels_" not in state:
            return state
        if "partitions_" in state:
            state["_partitions"] = Ensemble.of(state.pop("partitions_").T, state["_order"]).packed
        X, fitted_with = state.pop("_X"), state["_fitted_with"]
        kind, metric = fitted_with["ensemble"], fitted_with["metric"]
        kind = kind if isinstance(kind, str) else "clusterers"
        if kind == "graph" and X is not None:  # it may be a memory map's rows, not their points
            X = read_features(X, "EAC", accept_sparse=True, keep_float32=True)
            X = X if metric == "haversine" and X.shape[1] == 3 else embed(X, metric)
        state["_data"] = older_dataset(state, X, state.pop("_weights", None))
        state["_sketch"] = state.pop("_landmarks", (None, None))
        return state | {"ensemble_": kind, "_on_landmarks": None}

    def _read_partitions(self, X: DataLike, sample_weight: DataLike) -> int:
        """Take X as the ensemble, and return its number of rows."""
        ensemble, index = table_ensemble(X), row_index(X)
        validate_data(self, X, skip_check_array=True)
        n_rows = len(ensemble.order)
        weights = read_sample_weight(aligned(sample_weight, index, "sample_weight"), n_rows)
        self._data, self._on_landmarks = Dataset(None, weights, index=index), None
        self._partitions, self._order, self._sketch = ensemble.packed, ensemble.order, (None, None)
        return n_rows

    def _read_features(self, X: DataLike, sample_weight: DataLike, recipe: Recipe) -> Features:
        """Store the rows as points of the metric, and return X validated."""
        own, graph = isinstance(self.ensemble, str), self.ensemble in ("auto", "graph")
        if recipe.takes_samples and self.ensemble == "graph" and is_chunked(X):
            raise ValueError(
                "max_samples and max_features need X in memory, since each partition finds its "
                "own neighbours. Pass np.array(X), or leave them at None."
            )
        data = self._read_fit(
            X,
            sample_weight,
            chunks=graph and not recipe.takes_samples,
            copy=self.metric == "euclidean",
            accept_sparse=graph,
            keep_float32=own,
        )
        if own and not data.chunked:  # a clusterer may take distances
            warn_if_distances(data.X)
        as_they_are = data.chunked or self.metric == "euclidean"
        self._data = data if as_they_are else data.with_values(embed(data.X, self.metric))
        return data.X

    def _request(
        self,
        n_rows: int,
        must_link: PairsLike,
        cannot_link: PairsLike,
        partial_labels: LabelsLike,
        sources: LabelsLike,
    ) -> Request:
        per_row = self._aligned(partial_labels=partial_labels, sources=sources)
        constraints = check_constraints(n_rows, must_link, cannot_link, *per_row)
        weights = self._data.sample_weight
        return Request.of(
            self._parameter("n_clusters"),
            self.distance_threshold,
            make_rules(self.linkage, self.penalty, constraints),
            Sizes.of(self.min_cluster_size, self.max_cluster_size, weights, n_rows),
        )

    def _partition(self, recipe: Recipe, request: Request, features: Features) -> None:
        data, rules = self._data, request.rules
        if rules.method == "complete" and recipe.is_fine:  # the linkage would fail after it
            n_points = data.n_rows if data.chunked else data.n_points
            require_condensed(min(n_points, len(rules.hard)), COMPLETE_LINK_ADVICE)
        self._on_landmarks = request.is_coarse if recipe.allows_landmarks(data) else None
        ensemble, sketch = build_ensemble(recipe, data, features, bool(self._on_landmarks))
        self._partitions, self._order, self._sketch = ensemble.packed, ensemble.order, tuple(sketch)
        self._cache = {}

    def _partition_again(self, request: Request) -> None:
        """A fresh fit would link all the rows where this one linked landmarks, or the reverse."""
        if self._data.X is not None:
            self._data.require_unchanged()
            settings = vars(self) | self._fitted_with
            self._partition(Recipe(*(settings[name] for name in _RECIPE)), request, None)
        elif self._on_landmarks:
            raise ValueError(
                "This EAC was fitted on landmarks of a Dask array, which are too few for a "
                "threshold, sources, another linkage or so many clusters. Call fit again."
            )

    def _cluster(self, request: Request) -> None:
        consensus, rules = self._consensus(), request.rules
        with progress_bar("Linkage", 1, self.verbose) as bar:
            tree = link_consensus(consensus, rules)
            bar.update()
        count = request.count_clusters(tree, self._levels)
        cuts_ties = count > 1 and max(count, tree.after_ties) < tree.before_ties
        if cuts_ties and consensus.positions is None:
            warn(
                f"The ensemble gives no evidence for merging its last {tree.before_ties} clusters, "
                "and there are no features to decide, so the smallest were merged first."
            )
        at_threshold = request.allowed is None
        labels = mend_cut(
            tree, count, consensus, rules, request.sizes, self._points, at_threshold=at_threshold
        )
        weights = voting_weights(self._data)
        self.linkage_matrix_, self.labels_ = tree.linkage_matrix, labels
        self.n_clusters_ = int(labels.max()) + 1
        self.confidence_ = consensus.evidence.confidence(labels, weights, self.n_jobs)
        self.cluster_classes_ = rules.given.cluster_classes(labels)

    def _accumulate(self, thin: bool) -> Evidence:
        ensemble = Ensemble(self._partitions, self._order)
        abstain = self._fitted_with["missing_votes"] == "abstain"
        return accumulate(ensemble, self.n_jobs, abstain=abstain, thin=thin, verbose=self.verbose)

    def _consensus(self) -> Consensus:
        """All that the linkage needs and that does not depend on the request."""
        if "consensus" not in self._cache:
            X, (positions, of_row) = self._points_in_memory, self._sketch
            positions = X if positions is None else positions
            weights = voting_weights(self._data)
            self._cache["consensus"] = Consensus(
                self._accumulate(thin=self.ensemble_ == "graph"),
                None if positions is None else Positions(positions, of_row),
                None if X is None else self._data.point_of_row,
                None if weights is None else np.maximum(weights / weights.max(), _WEIGHTLESS),
            )
        return self._cache["consensus"]

    def _levels(self) -> Levels:
        if "levels" not in self._cache:
            evidence, (positions, of_row) = self._consensus().evidence, self._sketch
            self._cache["levels"] = find_levels(
                evidence.counts,
                evidence.node_of_row,
                voting_weights(self._data),
                self._points_in_memory if positions is None else positions,
                of_row,
            )
        return self._cache["levels"]

    @property
    def _points_in_memory(self) -> Features | None:
        return None if self._data.chunked else self._data.X

    def _points(self) -> Features:
        """Coordinates by which rows can be moved."""
        if self._points_in_memory is not None:
            return self._points_in_memory
        return points_of_partitions(Ensemble(self._partitions, self._order).labels.T)
