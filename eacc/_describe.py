"""What sets each cluster apart, in the user's own columns or words."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.utils import Bunch, check_scalar

from eacc._core.arrays import as_list
from eacc._core.inputs.dataset import Dataset
from eacc._core.inputs.labels import is_missing
from eacc._core.inputs.order import aligned, row_index
from eacc._core.types import DataLike, Floats, Indices, LabelsLike
from eacc._results import named_clusters, table

# Python's \w leaves out the marks that Indian scripts, Thai and decomposed accents put in words.
_WORD = r"[\w\u0300-\u036f\u0900-\u0963\u0970-\u0eff]{2,}"

_Trait = tuple[int, int, Any, Any, float]  # cluster, column, value, overall, score


def describe(
    X: DataLike, labels: LabelsLike, *, top: int = 5, feature_names: DataLike = None
) -> Bunch:
    """Say what sets each cluster apart from the other rows.

    Parameters
    ----------
    X : data frame, array-like, sequence of texts or sparse matrix, with n_samples rows
        A table of numbers, categories, dates and gaps; or texts; or a sparse matrix of words. It
        need not be what was clustered: cluster the embeddings, and describe the texts.
    labels : array-like of shape (n_samples,)
        The clusters, as numbers or names. Noise (-1 or None) is not described.
    top : int, default=5
        The most features for each cluster.
    feature_names : sequence of length n_features, optional
        Names for the columns of X. By default, those of a data frame, or else positions.

    Returns
    -------
    sklearn.utils.Bunch
        Arrays of equal length, with the clusters in order of first row and the best feature first.

        - ``cluster`` and ``feature``.
        - ``value``, ``overall``: the median or commonest category in the cluster, and in all rows.
          For a word, the share of the rows that hold it. A value that is mostly missing is None.
        - ``score``: from 0 to 1, the share of the cluster's rows less that of the other rows that
          hold the category or word, or that lie on one side of the most telling threshold.

    Examples
    --------
    >>> from eacc import describe
    >>> texts = ["my card is lost", "lost my wallet", "my refund is late", "refund please"]
    >>> result = describe(texts, ["theft", "theft", "money", "money"], top=1)
    >>> result.feature.tolist(), result.value.tolist(), result.overall.tolist()
    (['lost', 'refund'], [1.0, 1.0], [0.5, 0.5])
    """
    check_scalar(top, "top", Integral, min_val=1)
    labels = aligned(labels, row_index(X), "labels")
    if (texts := _texts(X)) is not None:
        counter = CountVectorizer(token_pattern=_WORD)
        rows, features = Dataset(counter.fit_transform(texts)), counter.get_feature_names_out()
    else:
        rows = Dataset.read(X, "eacc.describe", tables=True, copy=False)
        features = rows.columns.names or range(rows.columns.count)
    if feature_names is not None:
        features = as_list(feature_names)
        if len(features) != rows.X.shape[1]:
            raise ValueError(
                f"feature_names has {len(features)} entries, but X has {rows.X.shape[1]} columns."
            )
    clusters, names = named_clusters(labels, rows.n_rows)
    find = _words if sparse.issparse(rows.X) else _columns
    traits = list(find(rows, clusters, top)) if names else []
    return table(
        cluster=[names[trait[0]] for trait in traits],
        feature=[features[trait[1]] for trait in traits],
        value=[trait[2] for trait in traits],
        overall=[trait[3] for trait in traits],
        score=[trait[4] for trait in traits],
    )


def _texts(X: DataLike) -> list[str] | None:
    if isinstance(X, str) or len(getattr(X, "shape", ())) > 1:
        return None
    values = as_list(X)
    if not any(isinstance(value, str) for value in values):
        return None
    return ["" if is_missing(value) else str(value) for value in values]


def _words(rows: Dataset, clusters: Indices, top: int) -> Iterator[_Trait]:
    """The words that a cluster holds more often than the other rows do."""
    held, n_rows = sparse.csr_array(rows.X != 0, dtype=np.intp), rows.n_rows
    members = sparse.csr_array((np.ones(n_rows, np.intp), (clusters + 1, np.arange(n_rows))))
    counts, totals = members @ held, np.bincount(held.indices)
    for cluster, size in enumerate(np.bincount(clusters + 1)[1:]):
        own = slice(*counts.indptr[cluster + 1 : cluster + 3])
        words, inside = counts.indices[own], counts.data[own]
        scores = inside / size - (totals[words] - inside) / max(n_rows - size, 1)
        for k in np.lexsort((words, -scores))[:top]:
            if scores[k] > 0:
                yield cluster, words[k], inside[k] / size, totals[words[k]] / n_rows, scores[k]


def _columns(rows: Dataset, clusters: Indices, top: int) -> Iterator[_Trait]:
    columns, everyone = rows.columns, np.zeros(rows.n_rows, np.intp)
    summaries = [_mode if j in columns.categories else _median for j in range(columns.count)]
    values, scores = np.stack(
        [summary(column, clusters + 1) for summary, column in zip(summaries, rows.X.T, strict=True)]
    ).transpose(1, 2, 0)[:, 1:]
    # The gap to all rows is that to the other rows, times their share.
    scores *= rows.n_rows / (rows.n_rows - np.bincount(clusters + 1)[1:, None]).clip(1)
    best = np.argsort(-scores, axis=1, kind="stable")[:, :top]
    overall = {j: summaries[j](rows.X[:, j], everyone)[0][0] for j in np.unique(best)}
    for cluster, chosen in enumerate(best):
        for j in chosen:
            value, usual = columns.decode(j, values[cluster, j]), columns.decode(j, overall[j])
            yield cluster, j, value, usual, min(scores[cluster, j], 1.0)


def _mode(codes: Floats, groups: Indices) -> tuple[Floats, Floats]:
    """Each group's commonest category, or the gap, and its share less that in all rows."""
    categories, places = np.unique(codes, return_inverse=True)
    counts = sparse.csr_array((np.ones(len(codes)), (groups, places)))
    commonest = counts.argmax(axis=1).ravel()
    shares = counts.max(axis=1).toarray().ravel() / np.bincount(groups).clip(1)
    return categories[commonest], (shares - np.bincount(places)[commonest] / len(codes)).clip(0)


def _median(numbers: Floats, groups: Indices) -> tuple[Floats, Floats]:
    """Each group's median, and the Kolmogorov-Smirnov distance of its values from all values."""
    sizes, known = np.bincount(groups), ~np.isnan(numbers)
    order = np.flatnonzero(known)[np.lexsort((numbers[known], groups[known]))]
    values, owners = numbers[order].astype(np.float64), groups[order]
    counts = np.bincount(owners, minlength=len(sizes))
    starts, pooled = np.cumsum(counts) - counts, np.sort(values)
    ranks, distances = np.arange(len(values)) - starts[owners], np.zeros(len(sizes))
    above = np.searchsorted(pooled, values, "left") / len(values) - ranks / counts[owners]
    below = (ranks + 1) / counts[owners] - np.searchsorted(pooled, values, "right") / len(values)
    np.maximum.at(distances, owners, np.maximum(above, below))

    filled, medians = counts / sizes.clip(1), np.full(len(sizes), np.nan)
    usual = filled >= 0.5
    middles = starts[usual] + (counts[usual] - [[1], [0]]) // 2
    medians[usual] = (values[middles] / 2).sum(axis=0)
    return medians, np.maximum(distances * filled * usual, abs(filled - known.mean()))
