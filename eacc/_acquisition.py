"""The paper's eight ways to choose what to ask: rows or pairs, from one of four pools."""

import math
from numbers import Integral

import numpy as np
from sklearn.utils import check_random_state

from eacc._core.inputs.features import read_vector
from eacc._core.memory import require_memory
from eacc._core.sklearn_compat import Interval, StrOptions, validate_params
from eacc._core.types import DataLike, Floats, Indices, Seed

_validated = validate_params(
    {
        "confidence": ["array-like"],
        "n_questions": [Interval(Integral, 0, None, closed="left")],
        "pool": [StrOptions({"all", "low", "high", "both"})],
        "pool_size": [Interval(Integral, 1, None, closed="left"), None],
        "random_state": ["random_state"],
    },
    prefer_skip_nested_validation=True,
)


@_validated
def sample_points(
    confidence: DataLike,
    n_questions: int,
    *,
    pool: str = "all",
    pool_size: int | None = None,
    random_state: Seed = None,
) -> Indices:
    """Draw distinct rows to label: RAL, LRAL, HRAL or LHRAL in Duarte, Fred and Duarte (2012).

    Parameters
    ----------
    confidence : array-like of shape (n_samples,)
        How firmly each row is clustered, such as the ``confidence_`` of an unconstrained `EAC`.
    n_questions : int
        The number of rows to draw.
    pool : {"all", "low", "high", "both"}, default="all"
        Draw from every row, from those of lowest confidence, from those of highest, or from half
        of each (the odd one low). Ties in confidence are broken at random.
    pool_size : int, optional
        The number of rows in the pool, unless that is ``"all"``. By default, ``n_questions``.
    random_state : int or RandomState, optional
        Seeds the draw.

    Returns
    -------
    ndarray of shape (n_questions,)
        Row positions, in random order.

    Examples
    --------
    >>> from eacc import sample_points
    >>> sorted(sample_points([0.9, 0.1, 0.8, -0.2], 2, pool="low").tolist())
    [1, 3]
    """
    values, count = read_vector(confidence, "confidence"), int(n_questions)
    size = _pool_size(pool, pool_size, count, len(values))
    _check_supply(count, size, "rows", size, len(values))
    rng = _generator(random_state)
    return rng.choice(_pool_rows(values, pool, size, rng), count, replace=False)


@_validated
def sample_pairs(
    confidence: DataLike,
    n_questions: int,
    *,
    pool: str = "all",
    pool_size: int | None = None,
    random_state: Seed = None,
) -> Indices:
    """Draw distinct pairs to judge: RAC, LRAC, HRAC or LHRAC in Duarte, Fred and Duarte (2012).

    Every pair within the pool is equally likely. The pairs are never listed, so memory is linear
    in the rows and the questions.

    Parameters
    ----------
    confidence : array-like of shape (n_samples,)
        How firmly each row is clustered, such as the ``confidence_`` of an unconstrained `EAC`.
    n_questions : int
        The number of pairs to draw.
    pool : {"all", "low", "high", "both"}, default="all"
        Draw from every row, from those of lowest confidence, from those of highest, or from half
        of each (the odd one low). Ties in confidence are broken at random.
    pool_size : int, optional
        The number of rows in the pool, unless that is ``"all"``. By default, ``n_questions``,
        raised if that holds too few pairs.
    random_state : int or RandomState, optional
        Seeds the draw.

    Returns
    -------
    ndarray of shape (n_questions, 2)
        Row positions, the lower one first. The pairs are in random order.

    Examples
    --------
    >>> from eacc import sample_pairs
    >>> sample_pairs([0.9, 0.1, 0.8, -0.2], 1, pool="low").tolist()
    [[1, 3]]
    """
    values, count = read_vector(confidence, "confidence"), int(n_questions)
    size = _pool_size(pool, pool_size, count + 1 if count < 3 else count, len(values))
    n_pairs = math.comb(size, 2)
    _check_supply(count, n_pairs, "pairs", size, len(values))
    # NumPy lists the whole range when it draws more than a fiftieth of it.
    listed = n_pairs if n_pairs <= 50 * count else 0
    require_memory(8 * listed + 64 * count, f"Drawing {count:,} pairs", "Ask fewer questions.")
    rng = _generator(random_state)
    rows = _pool_rows(values, pool, size, rng)
    # With the pool in a circle, pairs are numbered by how far apart they sit, then by where.
    skipped, first = np.divmod(rng.choice(n_pairs, count, replace=False), size)
    return np.sort(np.column_stack([rows[first], rows[(first + 1 + skipped) % size]]), axis=1)


def _pool_size(pool: str, asked: int | None, default: int, n_rows: int) -> int:
    if pool == "all":
        return n_rows
    if asked is None:
        return min(default, n_rows)
    if asked > n_rows:
        raise ValueError(f"pool_size must be from 1 to the {n_rows} rows; got {asked}.")
    return int(asked)


def _check_supply(n_questions: int, supply: int, kind: str, size: int, n_rows: int) -> None:
    if n_questions > supply:
        source = f"confidence of length {n_rows}" if size == n_rows else f"pool_size={size}"
        raise ValueError(
            f"n_questions={n_questions} is too many: {source} offers only {supply} distinct {kind}."
        )


def _generator(random_state: Seed) -> np.random.Generator:
    """Unlike a RandomState, it draws a few from a huge range without shuffling all of it."""
    return np.random.default_rng(check_random_state(random_state).randint(2**31 - 1, size=4))


def _pool_rows(confidence: Floats, pool: str, size: int, rng: np.random.Generator) -> Indices:
    n_rows = len(confidence)
    if size == n_rows:
        return np.arange(n_rows)
    shuffled = rng.permutation(n_rows)
    rising = shuffled[np.argsort(confidence[shuffled], kind="stable")]
    n_high = {"low": 0, "high": size, "both": size // 2}[pool]
    return np.concatenate([rising[: size - n_high], rising[n_rows - n_high :]])
