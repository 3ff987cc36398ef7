"""The evidence accumulation estimator."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from eacc._core.constraints.given import check_constraints
from eacc._core.estimator import Clusterer, warn_if_too_many_classes, warn_if_y_is_partial
from eacc._core.inputs.rows import Rows
from eacc._core.memory import require_memory
from eacc._core.notices import warn
from eacc._core.sklearn_compat import HasMethods, Interval, StrOptions
from eacc._core.types import DataLike, Floats, Indices, LabelsLike, PairsLike, Seed
from eacc._ensemble import Ensemble, clusterer_ensemble, kmeans_ensemble, table_ensemble
from eacc._evidence import Evidence, accumulate
from eacc._hierarchy import Consensus, Rules, consensus, make_rules
from eacc._hierarchy.consensus import COMPLETE_LINK_ADVICE
from eacc._hierarchy.cutting import check_n_clusters, labels_after
from eacc._hierarchy.dense.stages import require_condensed
from eacc._hierarchy.rules import METHOD, PENALTY
from eacc._neighbors.nearest import NearestRows


class EAC(Clusterer):
    """Evidence accumulation clustering with constraints (Duarte, Fred and Duarte, 2012).

    Many fine partitions vote on which rows belong together, and a constrained linkage extracts
    the consensus from the distances ``1 - co-association``. Features are not rescaled.

    Parameters
    ----------
    n_clusters : int or None, default=2
        The number of clusters, or None with a ``distance_threshold``. Hard constraints outrank
        it, with a warning.
    distance_threshold : float, optional
        Make all the merges below this distance instead. Rows that never share a cluster are at 1.
    linkage : {"average", "single", "complete"}, default="average"
        Average link weighs constraints by ``penalty``. The other two never break one. Complete
        link needs a dense matrix, of ``4 * n_samples**2`` bytes.
    penalty : float, default=1.0
        For average link: how much a must-link shortens a distance and a cannot-link lengthens
        it. 0 ignores the constraints, and ``np.inf`` makes them hard.
    ensemble : "kmeans", "labels", clusterer or list of clusterers, default="kmeans"
        Where the partitions come from. Clusterers are cloned in turn, each with a fresh
        ``random_state``. With ``"labels"``, ``X`` is your own table of shape
        (n_samples, n_partitions), in which a negative or missing label is together with nothing.
    n_partitions : int, default=200
        The size of the ensemble.
    k_range : (int, int), optional
        The least and most clusters in a partition. For k-means the default is the paper's rule,
        which gives clusters of 12 to 25 rows; other clusterers keep their own ``n_clusters``.
    n_jobs : int, optional
        Counted as in joblib. The library's own kernels run on threads, and an ensemble of
        clusterers on joblib's backend, which by default is processes. It never changes the result.
    random_state : int or RandomState, optional
        Seeds the ensemble.
    verbose : bool, default=False
        Show a progress bar.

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
        The ensemble.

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
        "n_clusters": [Interval(Integral, 1, None, closed="left"), None],
        "distance_threshold": [Interval(Real, 0, np.inf, closed="both"), None],
        "linkage": [METHOD],
        "penalty": [PENALTY],
        "ensemble": [StrOptions({"kmeans", "labels"}), HasMethods("fit_predict"), list, tuple],
        "n_partitions": [Interval(Integral, 1, None, closed="left")],
        "k_range": ["array-like", None],
        "n_jobs": [Integral, None],
        "random_state": ["random_state"],
        "verbose": ["verbose"],
    }
    _needs_fit = ("ensemble", "n_partitions", "k_range", "random_state")

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        distance_threshold: float | None = None,
        linkage: str = "average",
        penalty: float = 1.0,
        ensemble: Any = "kmeans",
        n_partitions: int = 200,
        k_range: tuple[int, int] | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.distance_threshold = distance_threshold
        self.linkage = linkage
        self.penalty = penalty
        self.ensemble = ensemble
        self.n_partitions = n_partitions
        self.k_range = k_range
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
    ) -> Self:
        """Build the ensemble and extract its consensus.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows to cluster, or with ``ensemble="labels"`` their labels.
        y : ignored
            Pipelines pass scoring labels here. Known labels go in ``partial_labels``.
        must_link, cannot_link : pairs of row positions or sparse matrix of weights, optional
            Rows that belong together, and rows that must stay apart.
        partial_labels : array-like of shape (n_samples,), optional
            Known classes, with -1 or None for the rest.

        Returns
        -------
        self
        """
        with self._all_or_nothing():
            self._start_fit()
            if self.ensemble == "labels":
                self._X, ensemble = None, table_ensemble(X)
                validate_data(self, X, skip_check_array=True)
                rules = self._rules(len(ensemble.order), must_link, cannot_link, partial_labels)
            else:
                self._X = self._check_features(X, reset=True)
                rules = self._rules(len(self._X), must_link, cannot_link, partial_labels)
                ensemble = self._partition(self._X, rules)
            warn_if_y_is_partial(y, rules.given)
            self.partitions_, self._order = ensemble.labels.T, ensemble.order
            self._cluster(rules)
        return self

    def recluster(
        self,
        *,
        must_link: PairsLike = None,
        cannot_link: PairsLike = None,
        partial_labels: LabelsLike = None,
    ) -> Self:
        """Cluster the fitted rows again under new constraints, which replace the old ones.

        It reuses the ensemble, and gives what a fresh `fit` with the same integer
        ``random_state`` would. It honours ``set_params`` on ``n_clusters``,
        ``distance_threshold``, ``linkage`` and ``penalty``.

        Parameters
        ----------
        must_link, cannot_link, partial_labels : optional
            As in `fit`.

        Returns
        -------
        self
        """
        with self._all_or_nothing():
            self._start_recluster()
            self._cluster(self._rules(len(self.labels_), must_link, cannot_link, partial_labels))
        return self

    def _has_features(self) -> bool:
        return self._X is not None if hasattr(self, "_X") else self.ensemble != "labels"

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
        assert self._X is not None
        X = self._check_features(X, reset=False)
        if "nearest" not in self._cache:
            self._cache["nearest"] = NearestRows(self._X)
        return self.labels_[self._cache["nearest"].find(X, self.n_jobs)]

    def coassociation(self) -> csr_array:
        """Build the share of partitions that put each two rows together.

        Returns
        -------
        scipy.sparse.csr_array of shape (n_samples, n_samples)
            Symmetric, with a unit diagonal.
        """
        check_is_fitted(self)
        return self._evidence().to_csr()

    def _rules(
        self, n_rows: int, must_link: PairsLike, cannot_link: PairsLike, partial_labels: LabelsLike
    ) -> Rules:
        if (self.n_clusters is None) == (self.distance_threshold is None):
            raise ValueError(
                "Give exactly one of n_clusters and distance_threshold, and set the other to None."
            )
        constraints = check_constraints(n_rows, must_link, cannot_link, partial_labels)
        if self.n_clusters is not None:
            check_n_clusters(self.n_clusters, n_rows)
        return make_rules(self.linkage, self.penalty, constraints)

    def _partition(self, X: Floats, rules: Rules) -> Ensemble:
        options: dict[str, Any] = {
            "n_jobs": self.n_jobs,
            "random_state": self.random_state,
            "verbose": self.verbose,
        }
        if self.ensemble != "kmeans":
            return clusterer_ensemble(X, self.ensemble, self.n_partitions, self.k_range, **options)
        if self.k_range is None:
            _require_memory_for_fit(X, self.n_partitions, rules)
        return kmeans_ensemble(X, self.n_partitions, self.k_range, **options)

    def _evidence(self) -> Evidence:
        if "evidence" not in self._cache:
            labels = np.ascontiguousarray(self.partitions_.T)
            self._cache["evidence"] = accumulate(labels, self._order, self.n_jobs)
        return self._cache["evidence"]

    def _cluster(self, rules: Rules) -> None:
        evidence = self._evidence()
        tree = consensus(evidence, rules, self.penalty, self._X)
        self.linkage_matrix_ = tree.linkage_matrix
        self.n_clusters_ = self._count_clusters(tree, rules)
        n_merges = rules.given.n_samples - self.n_clusters_
        self.labels_ = labels_after(tree.linkage_matrix, n_merges)
        self.confidence_ = evidence.confidence(self.labels_)
        self.cluster_classes_ = rules.given.cluster_classes(self.labels_)

    def _count_clusters(self, tree: Consensus, rules: Rules) -> int:
        """Where to cut: as asked, unless that would break a hard constraint."""
        asked = self.n_clusters or 1
        if self.distance_threshold is not None:
            asked += int((tree.linkage_matrix[:, 2] >= self.distance_threshold).sum())
        count = int(min(max(asked, tree.fewest), tree.most))
        if self.n_clusters is not None:
            warn_if_too_many_classes(rules.given, self.n_clusters)
            if count < asked:
                warn(
                    f"n_clusters={asked} is impossible: the must-links leave only {count} groups. "
                    f"Returning {count} clusters."
                )
            elif count > asked:
                warn(
                    f"A clustering with n_clusters={asked} that breaks no constraint was not "
                    f"found: each merge of the last {count} clusters would break one. "
                    f"Returning {count} clusters."
                )
        if self._X is None and 1 < count < tree.before_ties and tree.after_ties < tree.before_ties:
            warn(
                f"The ensemble gives no evidence for merging its last {tree.before_ties} clusters, "
                "and there are no features to decide, so the smallest were merged first."
            )
        return count


def _require_memory_for_fit(X: Floats, n_partitions: int, rules: Rules) -> None:
    """Refuse now what would fail only after the default ensemble, which takes longest.

    That ensemble tells most distinct rows apart. The sizes are those of 2-D data, whose
    co-association is among the smallest.
    """
    n_distinct = len(Rows.of(X))
    if rules.groups and rules.method == "complete":
        require_condensed(min(n_distinct, len(rules.groups.classes)), COMPLETE_LINK_ADVICE)
    require_memory(
        4 * n_partitions * len(X) + (3 * n_partitions + 300) * n_distinct,
        f"EAC with {n_partitions:,} partitions of {len(X):,} rows",
        "Use fewer partitions, or fit a sample of the rows and predict the rest.",
    )
