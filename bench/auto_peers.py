"""Other ways to cluster without a number of clusters."""

import warnings
from collections.abc import Callable

import numpy as np
from measure import peer
from numpy.typing import NDArray
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.neighbors import KNeighborsClassifier, kneighbors_graph
from sklearn.preprocessing import scale

from cnbc import NBC

Method = Callable[[NDArray], NDArray]


def installed_peers() -> dict[str, Method]:
    methods: dict[str, Method] = {"HDBSCAN": _hdbscan}
    if umap := peer("umap"):
        methods["UMAP, HDBSCAN"] = lambda X: _hdbscan(
            umap.UMAP(n_components=5, min_dist=0, random_state=0).fit_transform(X)
        )
    if evoc := peer("evoc"):
        methods["evoc"] = lambda X: evoc.EVoC(random_state=0).fit_predict(X.astype(np.float32))
    if igraph := peer("igraph"):
        methods["Leiden"] = lambda X: _leiden(igraph, X)
    return methods | {"k-means": _kmeans_by_silhouette, "NBC": NBC().fit_predict}


def best_score(method: Method, X: NDArray, y: NDArray, standardise: bool) -> float:
    """The adjusted Rand index with noise given to the nearest cluster, or NaN if it refuses."""
    scores = []
    for features in (X, scale(X)) if standardise else (X,):
        with warnings.catch_warnings(action="ignore"):
            try:
                labels = np.array(method(features))
            except ValueError:
                return np.nan
        noise = labels < 0
        if noise.any() and not noise.all():
            nearest = KNeighborsClassifier(1).fit(features[~noise], labels[~noise])
            labels[noise] = nearest.predict(features[noise])
        scores.append(adjusted_rand_score(y, labels))
    return max(scores)


def _hdbscan(X: NDArray) -> NDArray:
    algorithm = "brute" if X.shape[1] > 20 else "auto"
    return HDBSCAN(min_cluster_size=10, algorithm=algorithm, copy=True).fit_predict(X)


def _leiden(igraph, X: NDArray) -> NDArray:
    edges = np.transpose(kneighbors_graph(X, 15).nonzero())
    graph = igraph.Graph(len(X), edges.tolist()).simplify()
    return np.array(graph.community_leiden("modularity").membership)


def _kmeans_by_silhouette(X: NDArray) -> NDArray:
    numbers = np.unique(np.geomspace(2, min(200, len(X) // 10), 20).round().astype(int))
    found = [KMeans(number, random_state=0).fit_predict(X) for number in numbers]
    return max(
        found, key=lambda labels: silhouette_score(X, labels, sample_size=1500, random_state=0)
    )
