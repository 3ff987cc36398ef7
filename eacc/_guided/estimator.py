"""The estimator that learns from answers and suggests the next questions."""

from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted

from eacc._core.constraints.given import Constraints, check_constraints
from eacc._core.estimator import Clusterer, warn_if_too_many_classes, warn_if_y_is_partial
from eacc._core.inputs.pairs import read_pairs
from eacc._core.sklearn_compat import Interval
from eacc._core.types import DataLike, Indices, LabelsLike, PairsLike, Seed
from eacc._guided.model.answers import Answers
from eacc._guided.model.beliefs import Beliefs, form_beliefs, require_room
from eacc._guided.model.decision import decide, scales_for_prediction
from eacc._guided.model.neighbourhoods import build_neighbourhoods
from eacc._guided.model.views import make_views
from eacc._guided.model.voting import Electorate
from eacc._guided.questions.pairs import choose_pairs
from eacc._guided.questions.points import choose_points, read_rows
from eacc._hierarchy.cutting import check_n_clusters
from eacc._neighbors.nearest import NearestRows

_STORED = ("must_link", "must_weights", "cannot_link", "cannot_weights", "classes")
_LASTING = ("views", "graphs", "electorate")  # the parts of the cache that no answer changes


class GuidedEAC(Clusterer):
    """Clustering that gets the most from each answer, and suggests what to ask next.

    It learns from the answers how to scale the features, spreads each answer to the rows around
    it, and overrules those that the rest contradict. There is nothing to tune. The interface is
    fixed, but the labels may improve from one release to the next.

    Parameters
    ----------
    n_clusters : int, default=2
        The number of clusters.
    n_partitions : int, default=200
        The number of k-means partitions, shared among several scalings of the features.
    n_jobs : int, optional
        Threads, counted as in joblib. It never changes the result.
    random_state : int or RandomState, optional
        Seeds the partitions.
    verbose : bool, default=False
        Show the progress of the partitions.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Clusters, numbered from 0 in order of first row.
    n_clusters_ : int
        The number of clusters.
    cluster_classes_ : object ndarray of shape (n_clusters_,)
        Each cluster's commonest class in ``partial_labels``, or None.
    confidence_ : ndarray of shape (n_samples,)
        Each row's support for its own cluster less that for the best other, from -1 to 1.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import load_wine
    >>> from eacc import GuidedEAC, consistency_index
    >>> X, y = load_wine(return_X_y=True)
    >>> model = GuidedEAC(3, random_state=0).fit(X)
    >>> known = np.full(len(X), -1)
    >>> for _ in range(3):
    ...     rows = model.suggest_points(5)
    ...     known[rows] = y[rows]
    ...     model = model.recluster(partial_labels=known)
    >>> consistency_index(y, model.labels_) > 0.9
    True
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_clusters": [Interval(Integral, 1, None, closed="left")],
        "n_partitions": [Interval(Integral, 1, None, closed="left")],
        "n_jobs": [Integral, None],
        "random_state": ["random_state"],
        "verbose": ["verbose"],
    }
    _needs_fit = ("n_partitions", "random_state")

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        n_partitions: int = 200,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_partitions = n_partitions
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
        """Cluster the rows, guided by any answers. Answers may contradict each other.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows to cluster, in any units.
        y : ignored
            Pipelines pass scoring labels here. Known labels go in ``partial_labels``.
        must_link, cannot_link : pairs of row positions or sparse matrix of weights, optional
            Rows that belong together, and rows that belong apart. A weight of 2 counts as much
            as the same answer from two people.
        partial_labels : array-like of shape (n_samples,), optional
            Known classes, with -1 or None for the rest.

        Returns
        -------
        self
        """
        with self._all_or_nothing():
            self._start_fit()
            self._X = self._check_features(X, reset=True)
            constraints = check_constraints(len(self._X), must_link, cannot_link, partial_labels)
            warn_if_y_is_partial(y, constraints)
            self._seed = int(check_random_state(self.random_state).randint(2**31 - 1))
            self._cluster(constraints)
        return self

    def recluster(
        self,
        *,
        must_link: PairsLike = None,
        cannot_link: PairsLike = None,
        partial_labels: LabelsLike = None,
    ) -> Self:
        """Cluster the fitted rows again under new answers, which replace the old ones.

        It reuses the partitions, and gives what a fresh `fit` with the same integer
        ``random_state`` would. It honours ``set_params`` on ``n_clusters``.

        Parameters
        ----------
        must_link, cannot_link, partial_labels : optional
            As in `fit`. To take an answer back, leave it out.

        Returns
        -------
        self
        """
        with self._all_or_nothing():
            self._start_recluster()
            self._cluster(check_constraints(len(self._X), must_link, cannot_link, partial_labels))
        return self

    def predict(self, X: DataLike) -> Indices:
        """Give each new row the label of its nearest training row.

        Distance is Euclidean, on rescaled features if their own units clearly suit the clusters
        less well.

        Parameters
        ----------
        X : array-like of shape (n_new, n_features)
            New rows.

        Returns
        -------
        ndarray of shape (n_new,)
        """
        check_is_fitted(self)
        X = self._check_features(X, reset=False)
        if "nearest" not in self._cache:
            scales = scales_for_prediction(self._X, self.labels_)
            self._cache["nearest"] = scales, NearestRows(self._X * scales)
        scales, index = self._cache["nearest"]
        return self.labels_[index.find(X * scales, self.n_jobs)]

    def suggest_points(self, n: int, *, skip: DataLike = None) -> Indices:
        """Choose the unlabelled rows whose classes would help most.

        Parameters
        ----------
        n : int
            How many. There are fewer only when no more exist.
        skip : positions of rows, optional
            Rows to leave out, such as those that you could not answer.

        Returns
        -------
        ndarray of shape (n,)
            Distinct positions of rows, the most useful first.
        """
        check_is_fitted(self)
        check_scalar(n, "n", Integral, min_val=0)
        skipped = read_rows(skip, len(self._X))
        labelled = self._constraints().classes >= 0
        allowed = ~labelled
        allowed[skipped] = False
        return choose_points(
            self._beliefs(), int(n), np.flatnonzero(allowed), np.flatnonzero(labelled)
        )

    def suggest_pairs(self, n: int, *, skip: PairsLike = None) -> Indices:
        """Choose the pairs of rows that it would help most to know as together or apart.

        No pair is within one must-link group, or between two cannot-linked groups.

        Parameters
        ----------
        n : int
            How many. There are fewer only when no more exist.
        skip : pairs of row positions, optional
            Pairs to leave out, such as those that you could not answer.

        Returns
        -------
        ndarray of shape (n, 2)
            Distinct pairs, each with its lower position first.
        """
        check_is_fitted(self)
        check_scalar(n, "n", Integral, min_val=0)
        skipped, _ = read_pairs(skip, len(self._X), "skip")
        return choose_pairs(self._beliefs(), int(n), self._constraints(), skipped)

    def _cluster(self, constraints: Constraints) -> None:
        check_n_clusters(self.n_clusters, constraints.n_samples)
        self.n_clusters_ = int(self.n_clusters)
        self._answers = {name: getattr(constraints, name) for name in _STORED}
        # A copy, so that a failure leaves the old beliefs in place.
        self._cache = {name: part for name, part in self._cache.items() if name in _LASTING}
        self.labels_, self.confidence_ = decide(self._beliefs(), self.n_clusters_)
        self.cluster_classes_ = constraints.cluster_classes(self.labels_)
        warn_if_too_many_classes(constraints, self.n_clusters_)

    def _constraints(self) -> Constraints:
        """The stored answers. Classes are numbers here: their names could be any object."""
        n_classes = self._answers["classes"].max() + 1
        return Constraints(**self._answers, class_names=list(range(n_classes)))

    def _beliefs(self) -> Beliefs:
        """Build whatever is not in the cache, which is all of it after unpickling."""
        cache = self._cache
        if "beliefs" in cache:
            return cache["beliefs"]
        constraints = self._constraints()
        width = max(self.n_clusters_, len(constraints.class_names))
        answers = Answers.of(constraints)
        if "views" not in cache:
            cache["views"] = make_views(self._X)
        require_room(cache["views"], width, answers)
        if "graphs" not in cache:
            n_partitions = self._fitted_with["n_partitions"]
            cache["graphs"] = build_neighbourhoods(
                cache["views"], n_partitions, self._seed, self.n_jobs, self.verbose
            )
        if "electorate" not in cache or cache["electorate"].width != width:
            cache["electorate"] = Electorate(cache["graphs"], cache["views"].ranged, width)
        cache["beliefs"] = form_beliefs(cache["views"], cache["electorate"], answers, self.n_jobs)
        return cache["beliefs"]
