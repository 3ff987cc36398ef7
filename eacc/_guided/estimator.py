"""The estimator that learns from answers and suggests the next questions."""

from numbers import Integral, Real
from typing import Any, ClassVar, Literal, Self

import numpy as np
from sklearn.utils import Bunch, ClassifierTags, Tags, check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted

from eacc._core.estimator import (
    Clusterer,
    warn_if_distances,
    warn_if_too_many_classes,
    warn_if_y_is_partial,
)
from eacc._core.inputs.dataset import Dataset
from eacc._core.inputs.pairs import read_pairs, read_positions
from eacc._core.parallel import serial_blas
from eacc._core.sklearn_compat import Interval, StrOptions
from eacc._core.types import DataLike, Floats, Indices, LabelsLike, PairsLike, Seed
from eacc._decision import SIZE_PARAMETERS, Sizes
from eacc._evidence.exemplars import centrality, choose_exemplars
from eacc._granularity import N_CLUSTERS
from eacc._guided import landmarks, suspects
from eacc._guided.arithmetic import margins
from eacc._guided.features.views import Metric
from eacc._guided.knowledge import Knowledge
from eacc._guided.labelling import Memberships, label_rows
from eacc._guided.landmarks import Landmarks
from eacc._guided.learner import Inference, Learner
from eacc._guided.migration import migrate
from eacc._guided.points import ViewedPoints
from eacc._guided.prediction import Predictor, choose_metric

_RECLUSTERED = "n_clusters", "error_rate", "min_cluster_size", "max_cluster_size"


class GuidedEAC(Clusterer):
    """Clustering that gets the most from each answer, and suggests what to ask next.

    It learns from the answers how to scale the features, spreads each answer to the rows around
    it, and overrules those that the rest contradict. There is nothing to tune. The interface is
    fixed, but the labels may improve from one release to the next.

    Parameters
    ----------
    n_clusters : int, "auto" or range, default=2
        The number of clusters. Hard answers outrank it, with a warning. ``"auto"`` finds it from
        the data and the answers, again at each `recluster`, and a range does so among its numbers.
    error_rate : "auto", float or sequence of them, default="auto"
        How often an answer is wrong. ``"auto"`` learns it from the answers, and 0 makes every
        answer hard. A sequence has an entry for each column of ``partial_labels``, and leaves the
        pairs at ``"auto"``.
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
    error_rates_ : ndarray of shape (n_answerers,)
        The error rate of each column of ``partial_labels``.
    pair_error_rate_ : float
        That of a pair of weight 1.
    feature_importances_ : ndarray of shape (n_features,)
        Each input column's share in the learned metric. They sum to 1.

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
        "n_clusters": N_CLUSTERS,
        "error_rate": [StrOptions({"auto"}), Interval(Real, 0, 1, closed="left"), "array-like"],
        "n_partitions": [Interval(Integral, 1, None, closed="left")],
        **SIZE_PARAMETERS,
        "n_jobs": [Integral, None],
        "random_state": ["random_state"],
        "verbose": ["verbose"],
    }
    _needs_fit = ("n_partitions", "random_state")

    def __init__(
        self,
        n_clusters: int | Literal["auto"] | range = 2,
        *,
        error_rate: Any = "auto",
        n_partitions: int = 200,
        min_cluster_size: float | None = None,
        max_cluster_size: float | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.error_rate = error_rate
        self.n_partitions = n_partitions
        self.min_cluster_size = min_cluster_size
        self.max_cluster_size = max_cluster_size
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @serial_blas()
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
        """Cluster the rows, guided by any answers. Soft ones may contradict each other.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            The rows to cluster, in any units. A data frame may have categorical, string and
            boolean columns. Values may be missing. A Dask array or memory map is read in chunks.
        y : ignored
            Pipelines pass scoring labels here. Known labels go in ``partial_labels``.
        must_link, cannot_link : pairs of row positions or sparse matrix of weights, optional
            Rows that belong together, and rows that belong apart. A weight of 2 counts as much
            as the same answer from two people, and one of ``inf`` is hard.
        partial_labels : array-like of shape (n_samples,) or (n_samples, n_answerers), optional
            Known classes, with -1 or None for the rest. Answerers share the classes' names.
        sources : array-like of shape (n_samples,), optional
            Where each row comes from. Two rows of one source never share a cluster.
        sample_weight : array-like of shape (n_samples,), optional
            Weighs the partitions, the averages and the size bounds. A row of weight 0 gets a label
            and has no say, though an answer about it counts like any other.

        Returns
        -------
        self
        """
        with self._all_or_nothing():
            self._start_fit()
            options = {"tables": True, "chunks": True, "copy": False}
            data = self._data = self._read_fit(X, sample_weight, **options)
            knowledge = self._read(data.n_rows, must_link, cannot_link, partial_labels, sources)
            knowledge.counts(knowledge.sizes(data.sample_weight))
            warn_if_y_is_partial(y, knowledge.constraints)
            self._seed = int(check_random_state(self.random_state).randint(2**31 - 1))
            self._keep(data)
            self._cluster(knowledge)
        return self

    @serial_blas()
    def recluster(
        self,
        *,
        must_link: PairsLike = None,
        cannot_link: PairsLike = None,
        partial_labels: LabelsLike = None,
        sources: LabelsLike = None,
    ) -> Self:
        """Cluster the fitted rows again under new answers, which replace the old ones.

        It reuses the partitions, and gives what a fresh `fit` with the same integer
        ``random_state`` would. It honours ``set_params`` on ``n_clusters``, ``error_rate`` and
        the size bounds.

        Parameters
        ----------
        must_link, cannot_link, partial_labels, sources : optional
            As in `fit`. To take an answer back, leave it out.

        Returns
        -------
        self
        """
        with self._all_or_nothing():
            self._start_recluster()
            n_rows = len(self.labels_)
            self._cluster(self._read(n_rows, must_link, cannot_link, partial_labels, sources))
        return self

    def predict(self, X: DataLike) -> Indices:
        """Give each new row its likeliest cluster, and each fitted row its label.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_new, n_features)
            New rows. A Dask array gives a Dask array.

        Returns
        -------
        ndarray of shape (n_new,)
        """
        return self._map_rows(self._predictor().labels, X, dtype=np.intp)

    def predict_proba(self, X: DataLike) -> Floats:
        """Each row's chance of being in each cluster.

        The chances are calibrated only once most clusters have labelled rows.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_new, n_features)
            New rows. A Dask array gives a Dask array.

        Returns
        -------
        ndarray of shape (n_new, n_clusters_)
        """
        return self._map_rows(self._predictor().chances, X, dtype=float, width=self.n_clusters_)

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
        return self._map_rows(self._predictor().typicality, X, dtype=float)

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
        check_is_fitted(self)
        data, rows, weights = self._data, self._kept_rows, self._data.counted_weights
        points = Metric.from_state(self._metric)(data.X, self.n_jobs)
        typicality = np.full(len(self.labels_), -np.inf)
        typicality[rows] = centrality(points, self.labels_[rows], weights / weights.max() + 1e-30)
        typicality[rows[weights == 0]] = -np.inf
        distinct = data.point_of_row if self._landmarks is None else self._landmarks["of_row"] + 1
        return choose_exemplars(self.labels_, typicality, distinct, n)

    @serial_blas()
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
        count, skipped = self._read_count(n), read_positions(skip, len(self.labels_), "skip")
        return self._inference().choose_rows(count, skipped)

    @serial_blas()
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
        count, skipped = self._read_count(n), read_pairs(skip, len(self.labels_), "skip")[0]
        return self._inference().choose_pairs(count, skipped)

    def suspect_labels(self, n: int) -> Bunch:
        """The ``n`` labels that are likeliest to be wrong, worst first. Hard ones never are.

        Returns
        -------
        sklearn.utils.Bunch
            Arrays: the ``row``, the ``answerer`` (a column of ``partial_labels``), the class
            ``given``, the ``likelier`` one (the best other class, or None for a cluster that has
            none) and the ``chance`` that the label is wrong.
        """
        count, names = self._read_count(n), self._knowledge["class_names"]
        return suspects.suspect_labels(self._inference().beliefs, names, count)

    def suspect_pairs(self, n: int) -> Bunch:
        """The ``n`` pairs that are likeliest to be wrong, worst first. Hard ones never are.

        Returns
        -------
        sklearn.utils.Bunch
            Arrays: the ``first`` and ``second`` row, whether the answer had them ``together``, and
            the ``chance`` that it is wrong.
        """
        count = self._read_count(n)
        return suspects.suspect_pairs(self._inference().beliefs, count)

    @property
    def feature_importances_(self) -> Floats:
        check_is_fitted(self)
        return Metric.from_state(self._metric).importances(self._data.X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        # scikit-learn's checks read this wherever there is a predict_proba, for its width.
        tags.classifier_tags = ClassifierTags(multi_class=self.n_clusters != 2)
        return tags

    def _migrate(self, state: dict[str, Any]) -> dict[str, Any]:
        state = super()._migrate(state)
        return migrate(state) if "labels_" in state else state

    def _read(
        self,
        n_rows: int,
        must_link: PairsLike,
        cannot_link: PairsLike,
        partial_labels: LabelsLike,
        sources: LabelsLike,
    ) -> Knowledge:
        per_row = self._aligned(partial_labels=partial_labels, sources=sources)
        parameters = {name: self._parameter(name) for name in _RECLUSTERED}
        return Knowledge.read(n_rows, parameters, must_link, cannot_link, *per_row)

    def _read_count(self, n: int) -> int:
        check_is_fitted(self)
        return int(check_scalar(n, "n", Integral, min_val=0))

    def _keep(self, data: Dataset) -> None:
        """Store a copy of the rows to learn on: all of them, or the landmarks."""
        if data.n_rows > landmarks.MOST_ROWS:
            found, self._data = Landmarks.find(data, self._seed, self.n_jobs, self.verbose)
            self._landmarks: dict[str, Any] | None = dict(vars(found))
        else:
            self._data, self._landmarks = data.subset(np.arange(data.n_rows), data.index), None
            warn_if_distances(self._data.X)

    @property
    def _kept_rows(self) -> Indices:
        return np.arange(self._data.n_rows) if self._landmarks is None else self._landmarks["kept"]

    @property
    def _weights(self) -> Floats | None:
        return (self._landmarks or vars(self._data))["sample_weight"]

    def _cluster(self, knowledge: Knowledge) -> None:
        sizes = knowledge.sizes(self._weights)
        # A new cache, so that a failure leaves nothing in the old one that does not belong there.
        self._cache.pop("inference", None)
        self._cache = {"learner": self._learner()}
        inference = self._infer(knowledge, sizes)
        points, beliefs = self._learner().points, inference.beliefs
        fitted = label_rows(points, beliefs, inference.n_clusters, knowledge.hard, sizes)
        believed = knowledge.constraints
        if len(beliefs.error_rates) > 2:  # several answerers may have labelled one row
            believed = knowledge.believing(beliefs.posterior.wrong_labels)
        self._knowledge, self._memberships = knowledge.state(), tuple(fitted)
        del knowledge, sizes  # each holds an array as long as the labels

        labels, table = fitted.labels(), fitted.table
        metric = choose_metric(self._data.X, labels[self._kept_rows], points.views, beliefs.view)
        self._metric, self.labels_, self.n_clusters_ = metric.state(), labels, table.shape[1]
        self.confidence_ = margins(table).astype(np.float64).clip(0, 1)[fitted.entries]
        self.cluster_classes_ = believed.cluster_classes(labels)
        self.error_rates_ = beliefs.error_rates[:-1]
        self.pair_error_rate_ = float(beliefs.error_rates[-1])
        warn_if_too_many_classes(believed, self.n_clusters_)

    def _learner(self) -> Learner:
        """This and the next two build what is not in the cache, which unpickling leaves empty."""
        if "learner" not in self._cache:
            points = ViewedPoints.of(self._data, self.n_jobs)
            if self._landmarks is not None:
                points = points.standing_for(self._landmarks["of_row"], self._weights)
            self._cache["learner"] = Learner(points, self._fitted_with["n_partitions"], self._seed)
        return self._cache["learner"]

    @serial_blas()
    def _inference(self) -> Inference:
        if "inference" not in self._cache:
            knowledge = Knowledge(**self._knowledge)
            self._infer(knowledge, knowledge.sizes(self._weights))
        return self._cache["inference"]

    def _predictor(self) -> Predictor:
        check_is_fitted(self)
        if "predictor" not in self._cache:
            self._cache["predictor"] = Predictor.of(
                self._data,
                Metric.from_state(self._metric),
                Memberships(*self._memberships),
                None if self._landmarks is None else Landmarks(**self._landmarks),
            )
        return self._cache["predictor"]

    def _infer(self, knowledge: Knowledge, sizes: Sizes) -> Inference:
        self._cache["inference"] = self._learner().learn(
            knowledge, sizes, self.n_jobs, self.verbose
        )
        return self._cache["inference"]

    def _map_rows(self, step: Any, X: DataLike, **result: Any) -> DataLike:
        new = self._read_new(X, tables=True, chunks=True)
        return new.chunks(self.n_jobs).map_rows(step, **result)
