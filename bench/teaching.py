"""A simulated user, and the methods that learn from one."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from measure import peer
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize
from sklearn.semi_supervised import LabelSpreading
from sklearn.svm import SVC

from cnbc import CNBC
from eacc import EAC, GuidedEAC, sample_pairs, sample_points

Features = NDArray[np.float64]
Indices = NDArray[np.intp]

KINDS = ["random pairs", "random labels", "chosen pairs", "chosen labels"]
N_ROUNDS = 10


class Teacher:
    """Answers ``budget`` questions of one kind from the true classes, a share of them wrongly."""

    def __init__(self, y: Indices, kind: str, budget: int, seed: int, wrong: float = 0) -> None:
        self.y, self.budget, self.seed = y, budget, seed
        self.chosen, self.of_pairs = kind.startswith("chosen"), kind.endswith("pairs")
        self.asked = np.zeros(len(y), dtype=bool)
        self.known = np.full(len(y), -1)
        self.must_link: list[tuple[int, int]] = []
        self.cannot_link: list[tuple[int, int]] = []
        self._rng = np.random.default_rng([seed, 1])
        self._lies = iter(self._rng.permutation(budget) < round(wrong * budget))

    def label(self, row: int) -> None:
        n_classes = self.y.max() + 1
        slip = self._rng.integers(1, n_classes) if next(self._lies) else 0
        self.asked[row], self.known[row] = True, (self.y[row] + slip) % n_classes

    def judge(self, first: int, second: int) -> bool:
        together = bool((self.y[first] == self.y[second]) != next(self._lies, False))
        (self.must_link if together else self.cannot_link).append((first, second))
        self.asked[[first, second]] = True
        return together

    def answer(self, questions: Indices) -> dict[str, Any]:
        """All the answers so far, as keywords for ``fit``."""
        for question in questions.tolist():
            if self.of_pairs:
                self.judge(*question)
            else:
                self.label(question)
        if self.of_pairs:
            return {"must_link": self.must_link, "cannot_link": self.cannot_link}
        return {"partial_labels": self.known}

    def answer_sample(self, confidence: Features | None = None) -> dict[str, Any]:
        """Spend the budget on random questions, or on the rows of lowest confidence."""
        if self.budget == 0:
            return {}
        sample = sample_pairs if self.of_pairs else sample_points
        pool = "all" if confidence is None else "low"
        confidence = np.zeros(len(self.y)) if confidence is None else confidence
        return self.answer(sample(confidence, self.budget, pool=pool, random_state=self.seed))


# A method prepares for one data set, and returns what clusters it with the help of a teacher.
Pupil = Callable[[Teacher], Indices]
Method = Callable[[Features, int, int], Pupil]


def guided(X: Features, n_clusters: int, seed: int) -> Pupil:
    return taught(GuidedEAC(n_clusters, random_state=seed).fit(X))


def taught(model: GuidedEAC) -> Pupil:
    def learn(teacher: Teacher) -> Indices:
        if not teacher.chosen:
            return model.recluster(**teacher.answer_sample()).labels_
        model.recluster()
        suggest = model.suggest_pairs if teacher.of_pairs else model.suggest_points
        for questions in np.array_split(np.arange(teacher.budget), N_ROUNDS):
            if len(questions):
                model.recluster(**teacher.answer(suggest(len(questions))))
        return model.labels_

    return learn


def eac(X: Features, n_clusters: int, seed: int) -> Pupil:
    """Its chosen questions are the paper's LRAC and LRAL."""
    model = EAC(n_clusters, random_state=seed).fit(X)
    confidence = model.confidence_

    def learn(teacher: Teacher) -> Indices:
        answers = teacher.answer_sample(confidence if teacher.chosen else None)
        return model.recluster(**answers).labels_

    return learn


def cnbc(X: Features, n_clusters: int, seed: int) -> Pupil:
    model = CNBC(assign_noise=True).fit(X)
    return lambda teacher: model.recluster(**teacher.answer_sample()).labels_


def label_spreading(X: Features, n_clusters: int, seed: int) -> Pupil:
    model = LabelSpreading(kernel="knn")
    return lambda teacher: model.fit(X, teacher.answer_sample()["partial_labels"]).transduction_


def svc(X: Features, n_clusters: int, seed: int) -> Pupil:
    def learn(teacher: Teacher) -> Indices:
        known = teacher.answer_sample()["partial_labels"]
        if len(np.unique(known[known >= 0])) < 2:
            return np.zeros_like(known)
        return SVC(C=10).fit(X[known >= 0], known[known >= 0]).predict(X)

    return learn


def umap_kmeans(X: Features, n_clusters: int, seed: int) -> Pupil:
    from umap import UMAP

    layout = UMAP(n_components=10, metric="cosine", min_dist=0, random_state=seed).fit_transform(X)
    return lambda teacher: KMeans(n_clusters, n_init=3, random_state=seed).fit_predict(layout)


def logistic(X: Features, n_clusters: int, seed: int) -> Pupil:
    """On unit rows. Its chosen labels are a random round, and then the smallest margins."""
    X = normalize(X)

    def learn(teacher: Teacher) -> Indices:
        model, margins = LogisticRegression(C=100), np.random.default_rng(seed).random(len(X))
        for questions in np.array_split(range(teacher.budget), N_ROUNDS if teacher.chosen else 1):
            rows = np.argsort(margins + teacher.asked)[: len(questions)]
            known = teacher.answer(rows)["partial_labels"]
            model.fit(X[known >= 0], known[known >= 0])
            margins = np.diff(np.sort(model.predict_proba(X))[:, -2:]).ravel()
        return np.where(known >= 0, known, model.predict(X))

    return learn


def pckmeans(X: Features, n_clusters: int, seed: int) -> Pupil:
    from active_semi_clustering import PCKMeans
    from active_semi_clustering.exceptions import EmptyClustersException

    def learn(teacher: Teacher) -> Indices:
        teacher.answer_sample()
        np.random.seed(seed)  # noqa: NPY002 (it takes no random_state)
        model = PCKMeans(n_clusters, max_iter=10)
        try:
            return model.fit(X, ml=teacher.must_link, cl=teacher.cannot_link).labels_
        except EmptyClustersException:  # it gives up, so score it as plain k-means
            return KMeans(n_clusters, random_state=seed).fit_predict(X)

    return learn


def cobras(X: Features, n_clusters: int, seed: int) -> Pupil:
    from cobras_ts.cobras_kmeans import COBRAS_kmeans

    vars(np)["int"] = int  # it uses this alias, which NumPy has dropped

    def learn(teacher: Teacher) -> Indices:
        querier = SimpleNamespace(
            query_points=teacher.judge,
            update_clustering=lambda clustering: None,
            continue_cluster_process=lambda: True,
        )
        np.random.seed(seed)  # noqa: NPY002 (it takes no random_state)
        model = COBRAS_kmeans(X, querier, teacher.budget, store_intermediate_results=False)
        return np.array(model.cluster().construct_cluster_labeling())

    return learn


def peers() -> dict[str, tuple[Method, list[str]]]:
    """The installed peers, and the kinds of answers that each can use."""
    found: dict[str, tuple[Method, list[str]]] = {
        "EAC": (eac, KINDS),
        "CNBC": (cnbc, ["random pairs", "random labels"]),
        "LabelSpreading": (label_spreading, ["random labels"]),
        "SVC": (svc, ["random labels"]),
    }
    if peer("active_semi_clustering"):
        found["PCKMeans"] = pckmeans, ["random pairs"]
    if peer("cobras_ts"):
        found["COBRAS"] = cobras, ["chosen pairs"]
    return found
