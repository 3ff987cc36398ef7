"""How well each number of clusters survives resampling (Monti et al., 2003)."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import Bunch, _safe_indexing, check_random_state, get_tags, indexable

from eacc._core.inputs.labels import number_by_first_row
from eacc._core.memory import require_memory
from eacc._core.sklearn_compat import HasMethods, Interval, validate_params
from eacc._core.types import Array, DataLike, Floats, Indices, Seed
from eacc._ensemble.clusterers import seeded_clone, size_parameters
from eacc._ensemble.jobs import run_on_workers
from eacc._ensemble.table import read_partition
from eacc._evidence.band import band_consensus
from eacc._hierarchy import cut, linkage

AMBIGUOUS = 0.1, 0.9
MOST_ROWS = 3000  # whose pairs are all counted and linked; more rows get as many pairs


@validate_params(
    {
        "estimator": [HasMethods(["fit_predict", "get_params"])],
        "n_resamples": [Interval(Integral, 2, None, closed="left")],
        "max_samples": [Interval(Real, 0, 1, closed="right")],
        "n_jobs": [Integral, None],
        "random_state": ["random_state"],
    },
    prefer_skip_nested_validation=False,
)
def stability(
    estimator: Any,
    X: DataLike,
    n_clusters: DataLike,
    *,
    n_resamples: int = 100,
    max_samples: float = 0.8,
    n_jobs: int | None = None,
    random_state: Seed = None,
) -> Bunch:
    """Cluster many samples of the rows, and measure how well they agree, for each number.

    A pair's *consensus* is the share of the samples holding both rows that put them together
    (Monti et al., 2003). A good number of clusters leaves few pairs ambiguous. The memory is linear
    in the rows: above 3,000, the PAC is estimated from about 4.5 million random pairs, and a random
    3,000 rows are linked, whose clusters the rest join.

    Parameters
    ----------
    estimator : clusterer or pipeline
        It must have an ``n_clusters`` parameter. Each clone gets a fresh ``random_state``.
    X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
        Whatever the estimator takes. A precomputed matrix is sampled along both axes.
    n_clusters : sequence of int
        The numbers to try, each at least 2. All of them see the same samples.
    n_resamples : int, default=100
        The number of samples.
    max_samples : float, default=0.8
        The share of the rows in each sample, drawn without replacement.
    n_jobs : int, optional
        Workers for the fits, counted as in joblib. It never changes the result.
    random_state : int or RandomState, optional
        Seeds the samples and the clones.

    Returns
    -------
    sklearn.utils.Bunch
        ``n_clusters``, as given; ``pac``, for each, the proportion of pairs whose consensus is
        strictly between 0.1 and 0.9; ``best_n_clusters``, which has the lowest, or is the largest
        of those that tie; and ``labels``, of shape (n_samples, len(n_clusters)), from average link
        on the consensus. A row that no sample clustered is labelled -1.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> from sklearn.datasets import make_blobs
    >>> from eacc import stability
    >>> X, _ = make_blobs(200, centers=[[0, 0], [0, 9], [9, 0], [9, 9]], random_state=0)
    >>> stability(KMeans(), X, range(2, 7), n_resamples=20, random_state=0).best_n_clusters
    4
    """
    if not size_parameters(clone(estimator)):
        raise ValueError(f"stability sets n_clusters, which {type(estimator).__name__} lacks.")
    [X] = indexable(X)
    n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
    n_drawn = round(max_samples * n_rows)
    numbers = _check_numbers(n_clusters, n_drawn)
    require_memory(
        8 * int(n_resamples) * n_rows,
        f"Keeping {n_resamples:,} resamples of {n_rows:,} rows",
        "Use fewer resamples.",
    )
    random = check_random_state(random_state)
    seeds = random.randint(2**31 - 1, size=n_resamples).tolist()
    order = random.permutation(n_rows)  # so that rows near each other in it are random pairs

    votes = np.empty((n_rows, n_resamples), dtype=np.int32)
    pac, labels = np.empty(len(numbers)), np.empty((n_rows, len(numbers)), dtype=np.intp)
    for column, number in enumerate(numbers.tolist()):
        tasks = [(estimator, number, n_rows, n_drawn, seed) for seed in seeds]
        for resample, found in enumerate(run_on_workers(_cluster_sample, X, tasks, n_jobs)):
            votes[:, resample] = found[order]
        pac[column] = _ambiguous_share(votes)
        labels[order, column] = _consensus_labels(votes, number)
        labels[:, column] = number_by_first_row(labels[:, column])
    best = int(numbers[pac == pac.min()].max())
    return Bunch(n_clusters=numbers, pac=pac, best_n_clusters=best, labels=labels)


def _check_numbers(n_clusters: DataLike, n_drawn: int) -> Indices:
    numbers = np.array(list(n_clusters) if np.iterable(n_clusters) else [])
    if numbers.ndim != 1 or numbers.dtype.kind not in "iu":
        raise ValueError(
            f"n_clusters must be the integers to try, such as range(2, 10); got {n_clusters!r}."
        )
    if numbers.min() < 2 or numbers.max() > n_drawn:
        raise ValueError(
            f"n_clusters must be from 2 (one cluster is always stable) to the {n_drawn} rows of "
            f"a sample; got {numbers.min()} to {numbers.max()}."
        )
    return numbers.astype(np.intp)


def _cluster_sample(
    X: DataLike, estimator: Any, n_clusters: int, n_rows: int, n_drawn: int, seed: int
) -> Array:
    """Labels for all the rows, with -1 outside the sample."""
    rows = np.sort(np.random.default_rng(seed).choice(n_rows, n_drawn, replace=False))
    sample = _safe_indexing(X, rows)
    if _is_precomputed(estimator):
        sample = _safe_indexing(sample, rows, axis=1)
    found = seeded_clone(estimator, seed, n_clusters).fit_predict(sample)
    labels = np.full(n_rows, -1, dtype=np.int32)
    labels[rows] = read_partition(found, f"The result of {type(estimator).__name__}.fit_predict")
    return labels


def _is_precomputed(estimator: Any) -> bool:
    """`AgglomerativeClustering` does not say so in its tags."""
    return (
        getattr(estimator, "metric", "") == "precomputed" or get_tags(estimator).input_tags.pairwise
    )


def _ambiguous_share(votes: Array) -> float:
    """The PAC, among the pairs that some sample holds."""
    width = MOST_ROWS if len(votes) <= MOST_ROWS else math.ceil(MOST_ROWS**2 / 2 / len(votes))
    consensus = band_consensus(votes, width)
    n_held = np.count_nonzero(consensus >= 0)
    if not n_held:
        raise ValueError("No sample clustered two rows, so there is no consensus to measure.")
    return np.count_nonzero((consensus > AMBIGUOUS[0]) & (consensus < AMBIGUOUS[1])) / n_held


def _consensus_labels(votes: Array, n_clusters: int) -> Indices:
    """Average link on the first rows. Any others join the cluster that they are most often with."""
    voted = np.flatnonzero(votes.max(axis=1) >= 0)
    linked, others = np.split(voted, [max(MOST_ROWS, n_clusters)])
    distances = 1 - np.nan_to_num(band_consensus(votes[linked], len(linked)), copy=False)
    labels = np.full(len(votes), -1)
    labels[linked] = cut(linkage(distances), min(n_clusters, len(linked)))
    if len(others):
        labels[others] = _likeliest_clusters(votes, linked, labels[linked], others)
    return labels


def _likeliest_clusters(
    votes: Array, linked: Indices, clusters: Indices, others: Indices
) -> Indices:
    """For each other row, the cluster of linked rows with which its pooled consensus is highest."""
    together: Floats = np.zeros((len(others), clusters.max() + 1))
    held = np.zeros_like(together)
    for resample in votes.T:
        # Row 0 stands for "left out", and stays empty.
        shape = resample.max() + 2, together.shape[1]
        found = resample[linked] + 1
        counts = sparse.coo_array((np.sign(found), (found, clusters)), shape).toarray()
        together += counts[resample[others] + 1]
        held += np.outer(resample[others] >= 0, counts.sum(axis=0))
    return (together / np.maximum(held, 1)).argmax(axis=1)
