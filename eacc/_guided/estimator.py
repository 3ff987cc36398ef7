"""The estimator that learns from answers and suggests the next questions."""

from numbers import Integral
from typing import Any, ClassVar, Literal, Self

import numpy as np
from sklearn.utils import ClassifierTags, Tags, check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted

from eacc._core.constraints.given import Constraints, check_constraints
from eacc._core.estimator import Clusterer, warn_if_too_many_classes, warn_if_y_is_partial
from eacc._core.inputs.dataset import Dataset
from eacc._core.inputs.features import read_sample_weight
from eacc._core.inputs.pairs import read_pairs
from eacc._core.sklearn_compat import Interval, StrOptions
from eacc._core.types import DataLike, Features, Floats, Indices, LabelsLike, PairsLike, Seed
from eacc._decision import SIZE_PARAMETERS, Sizes, reassign
from eacc._evidence.exemplars import choose_exemplars
from eacc._guided.arithmetic import margins
from eacc._guided.learner import Learner, Lesson
from eacc._guided.model.decision import decide, renumber
from eacc._guided.model.prediction import Predictor, choose_metric, from_labels
from eacc._guided.questions.points import read_rows
from eacc._hierarchy.cutting import check_n_clusters

_STORED = ("must_link", "must_weights", "cannot_link", "cannot_weights", "classes")
_LASTING = ("row_index", "learner")  # the parts of the cache that no answer changes


class GuidedEAC(Clusterer):
    """Clustering that gets the most from each answer, and suggests what to ask next.

    It learns from the answers how to scale the features, spreads each answer to the rows around
    it, and overrules those that the rest contradict. There is nothing to tune. The interface is
    fixed, but the labels may improve from one release to the next.

    Parameters
    ----------
    n_clusters : int or "auto", default=2
        The number of clusters. ``"auto"`` finds it from the data and the answers, again at each
        `recluster`.
    n_partitions : int, default=200
        The number of partitions of the neighbour graph, shared among several scalings of the
        features.
    min_cluster_size, max_cluster_size : float, optional
        Hard bounds on the rows, or the weight, in each cluster.
    n_jobs : int, optional
        Threads, counted as in joblib. It never changes the result.
    random_state : int or RandomState, optional
        Seeds the partitions.
    verbose : bool, default=False
        Show the progress of the neighbour search and the partitions.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Clusters, numbered from 0 in order of first row.
    n_clusters_ : int
        The number of clusters.
    cluster_classes_ : object ndarray of shape (n_clusters_,)
        Each cluster's commonest class in ``partial_labels``, or None.
    confidence_ : ndarray of shape (n_samples,)
        Each row's chance of its own cluster less that of the best other, from 0 to 1.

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
        "n_clusters": [Interval(Integral, 1, None, closed="left"), StrOptions({"auto"})],
        "n_partitions": [Interval(Integral, 1, None, closed="left")],
        **SIZE_PARAMETERS,
        "n_jobs": [Integral, None],
        "random_state": ["random_state"],
        "verbose": ["verbose"],
    }
    _needs_fit = ("n_partitions", "random_state")

    def __init__(
        self,
        n_clusters: int | Literal["auto"] = 2,
        *,
        n_partitions: int = 200,
        min_cluster_size: float | None = None,
        max_cluster_size: float | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_partitions = n_partitions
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
        sample_weight: DataLike = None,
    ) -> Self:
        """Cluster the rows, guided by any answers. Answers may contradict each other.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            The rows to cluster, in any units. A data frame may have categorical, string and
            boolean columns, and missing values.
        y : ignored
            Pipelines pass scoring labels here. Known labels go in ``partial_labels``.
        must_link, cannot_link : pairs of row positions or sparse matrix of weights, optional
            Rows that belong together, and rows that belong apart. A weight of 2 counts as much
            as the same answer from two people.
        partial_labels : array-like of shape (n_samples,), optional
            Known classes, with -1 or None for the rest.
        sample_weight : array-like of shape (n_samples,), optional
            Weighs the partitions, the averages and the size bounds. A row of weight 0 gets a label
            and has no say, though an answer about it counts like any other.

        Returns
        -------
        self
        """
        with self._all_or_nothing():
            self._start_fit(X, partial_labels=partial_labels, sample_weight=sample_weight)
            self._X = self._read(X, reset=True)
            self._weights = read_sample_weight(sample_weight, self._X.shape[0])
            constraints = check_constraints(
                self._X.shape[0], must_link, cannot_link, partial_labels
            )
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
        ``random_state`` would. It honours ``set_params`` on ``n_clusters`` and the size bounds.

        Parameters
        ----------
        must_link, cannot_link, partial_labels : optional
            As in `fit`. To take an answer back, leave it out.

        Returns
        -------
        self
        """
        with self._all_or_nothing():
            self._start_recluster(partial_labels=partial_labels)
            self._cluster(
                check_constraints(self._X.shape[0], must_link, cannot_link, partial_labels)
            )
        return self

    def predict(self, X: DataLike) -> Indices:
        """Give each new row its likeliest cluster, and each fitted row its label.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_new, n_features)
            New rows.

        Returns
        -------
        ndarray of shape (n_new,)
        """
        return self.predict_proba(X).argmax(axis=1)

    def predict_proba(self, X: DataLike) -> Floats:
        """Each row's chance of being in each cluster.

        The chances are calibrated only once most clusters have labelled rows.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_new, n_features)
            New rows.

        Returns
        -------
        ndarray of shape (n_new, n_clusters_)
        """
        return self._predictor().memberships(self._read(X), self._memberships, self.n_jobs)

    def score_samples(self, X: DataLike) -> Floats:
        """How typical each row is: the lower, the likelier that it belongs to no cluster.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_new, n_features)
            New or fitted rows.

        Returns
        -------
        ndarray of shape (n_new,)
            Negated distances, which compare only within one state of one model.
        """
        return self._predictor().typicality(self._read(X), self.n_jobs)

    def exemplars(self, n: int = 1) -> list[Indices]:
        """The distinct rows nearest the centre of each cluster. A label earns a row nothing.

        Parameters
        ----------
        n : int, default=1
            How many for each cluster. A small cluster gives fewer.

        Returns
        -------
        list of ndarray
            For each cluster, positions of rows, the most typical first.
        """
        centrality = self._predictor().centrality()
        return choose_exemplars(self.labels_, centrality, Dataset.of(self._X).point_of_row, n)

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
        return self._lesson().choose_rows(int(n), read_rows(skip, self._X.shape[0]))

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
        return self._lesson().choose_pairs(int(n), read_pairs(skip, self._X.shape[0], "skip")[0])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        # scikit-learn's checks read this wherever there is a predict_proba, for its width.
        tags.classifier_tags = ClassifierTags(multi_class=self.n_clusters != 2)
        return tags

    def _migrate(self, state: dict[str, Any]) -> dict[str, Any]:
        state = super()._migrate(state)
        if "labels_" in state:
            metric, memberships = from_labels(state["_X"], state["labels_"])
            state |= {"_metric": metric, "_memberships": memberships, "_weights": None}
            state["_columns"] = {"count": state["n_features_in_"], "categories": {}}
            state["_asked"] = state["n_clusters_"]
        return state

    def _read(self, X: DataLike, *, reset: bool = False) -> Features:
        return self._check_table(X, reset=reset, accept_sparse=True, keep_float32=True)

    def _cluster(self, constraints: Constraints) -> None:
        n_rows = constraints.n_samples
        self._asked = None if self.n_clusters == "auto" else int(self.n_clusters)
        check_n_clusters(self._asked or 1, n_rows)
        sizes = Sizes.of(self.min_cluster_size, self.max_cluster_size, self._weights, n_rows)
        sizes.check(self.n_clusters)
        self._answers = {name: getattr(constraints, name) for name in _STORED}
        # A copy, so that a failure leaves the old lesson in place.
        self._cache = {name: part for name, part in self._cache.items() if name in _LASTING}
        lesson = self._lesson()
        ensemble, beliefs = lesson.vote.ensemble, lesson.beliefs

        labels, memberships = decide(beliefs, ensemble.rows, lesson.n_clusters)
        final = reassign(
            labels,
            self.n_clusters,
            sizes,
            constraints,
            hard=False,
            points=lambda: ensemble.sphered(labels),
        )
        self.labels_, self._memberships = renumber(labels, memberships, final)
        views = [beliefs.view, ensemble.main_view]
        self._metric = choose_metric(self._X, self.labels_, ensemble.views.columns, views)
        self.n_clusters_ = self._memberships.shape[1]
        self.confidence_ = margins(self._memberships, self.labels_).astype(np.float64).clip(0, 1)
        self.cluster_classes_ = constraints.cluster_classes(self.labels_)
        warn_if_too_many_classes(constraints, self.n_clusters_)

    def _lesson(self) -> Lesson:
        """Build whatever is not in the cache, which is all of it after unpickling."""
        cache = self._cache
        if "learner" not in cache:
            rows = Dataset.of(self._X, self._weights)
            cache["learner"] = Learner(rows, self._fitted_with["n_partitions"], self._seed)
        if "lesson" not in cache:
            # Classes are numbers here: their names could be any object.
            names: list[Any] = list(range(self._answers["classes"].max() + 1))
            constraints = Constraints(**self._answers, class_names=names)
            cache["lesson"] = cache["learner"].learn(
                constraints, self._asked, self.n_jobs, self.verbose
            )
        return cache["lesson"]

    def _predictor(self) -> Predictor:
        check_is_fitted(self)
        if "predictor" not in self._cache:
            self._cache["predictor"] = Predictor(
                self._X, self._metric, self.labels_, self._weights, self.n_jobs
            )
        return self._cache["predictor"]
