"""Reading precomputed distances: condensed, square or sparse.

Distances are rarely exact. An entry may differ from its mirror image, or fall below 0, by
``ROUNDING`` times the largest distance. The diagonal is never used, and may reach the square root
of that share, which is what a rounded square leaves of a distance of 0.
"""

import math

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from eacc._core.arrays import masked_as_nan
from eacc._core.inputs.entries import stored_entries
from eacc._core.memory import require_memory
from eacc._core.notices import warn
from eacc._core.types import Array, DataLike, Floats

ROUNDING = 2e-5  # room for sums of float32, and for distances written with six digits

_TILE = 256  # the side of the squares that are compared with their mirror images, in the cache


def read_numbers(values: DataLike, name: str) -> Array:
    """A dense array of one or two dimensions, in its own numeric type and not yet checked."""
    return check_array(
        masked_as_nan(values),
        ensure_2d=False,
        ensure_all_finite=False,
        ensure_min_samples=0,
        input_name=name,
    )


def check_square(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or shape[0] != shape[1] or shape[0] < 2:
        raise ValueError(
            f"Precomputed distances must be a square matrix of at least 2 rows; got shape {shape}."
        )


def check_matrix(matrix: Array) -> float:
    """Check a square array of distances, and return the largest. Read negative ones as 0."""
    n_rows, largest = len(matrix), float(matrix.max())
    if (bad := _first_impossible(matrix, largest)) is not None:
        refuse_distance(matrix.flat[bad], *divmod(bad, n_rows))
    _check_diagonal(np.arange(n_rows), matrix.diagonal(), largest)
    for top in range(0, n_rows, _TILE):
        for left in range(top, n_rows, _TILE):
            rows, columns = slice(top, top + _TILE), slice(left, left + _TILE)
            gaps = abs(matrix[rows, columns].astype(np.float64) - matrix[columns, rows].T)
            if gaps.max() > ROUNDING * largest:
                i, j = np.add(np.unravel_index(gaps.argmax(), gaps.shape), (top, left))
                raise _not_symmetric(i, j, matrix[i, j], matrix[j, i])
    return largest


def looks_like_distances(X: Array) -> bool:
    """Whether features would pass as a matrix of distances."""
    if X.shape[0] != X.shape[1]:
        return False
    try:
        return check_matrix(X) > 0
    except ValueError:
        return False


def clip_condensed(distances: Floats, n_rows: int) -> Floats:
    """Check condensed distances, and return a copy with 0 for those rounded below it."""
    if (bad := _first_impossible(distances, distances.max())) is not None:
        ends = np.cumsum(np.arange(n_rows - 1, 0, -1))
        row = int(np.searchsorted(ends, bad, side="right"))
        refuse_distance(distances[bad], row, n_rows + bad - ends[row])
    advice = "Some were rounded below 0: clip them with np.maximum(y, 0, out=y)."
    require_memory(distances.nbytes, "A copy of the distances", advice)
    return np.maximum(distances, 0)


def read_graph(matrix: sparse.sparray, *, directed: bool) -> sparse.csr_array:
    """Sparse distances in both triangles, with no diagonal. A stored 0 stays stored.

    An entry stored twice counts once, at its largest. With ``directed``, each row keeps only its
    own entries, as in a neighbour graph, unless the matrix plainly lists each pair once.
    """
    check_square(matrix.shape)
    n_rows = matrix.shape[0]
    require_memory(8 * n_rows, f"A sparse matrix of {n_rows:,} rows", "Drop the unused rows.")
    rows, columns, values = stored_entries(matrix, "the distances")
    largest = values.max(initial=0)
    if (bad := _first_impossible(values, largest)) is not None:
        refuse_distance(values[bad], rows[bad], columns[bad])
    apart = rows != columns
    _check_diagonal(rows[~apart], values[~apart], largest)

    # Sorted by this key, an entry's repeats are beside it, and its mirror image follows.
    pairs = np.minimum(rows, columns).astype(np.int64) * n_rows + np.maximum(rows, columns)
    keys = (2 * pairs + (rows > columns))[apart]
    order = np.argsort(keys, kind="stable")
    keys, values = _merge_repeats(keys[order], np.maximum(values[apart][order], 0), largest)
    ends = np.array(np.divmod(keys // 2, n_rows), dtype=np.int32)
    mirrors = np.diff(keys // 2, prepend=-1) == 0
    if directed and not _lists_pairs_once(keys % 2, mirrors, n_rows):
        own = tuple(np.where(keys % 2, ends[::-1], ends))
        return sparse.csr_array((values, own), shape=matrix.shape)
    for k in np.flatnonzero(mirrors[1:] & (abs(np.diff(values)) > ROUNDING * largest))[:1]:
        raise _not_symmetric(ends[0, k], ends[1, k], values[k], values[k + 1])
    ends = ends[:, ~mirrors]
    both_ways = ends.ravel(), ends[::-1].ravel()
    return sparse.csr_array((np.tile(values[~mirrors], 2), both_ways), shape=matrix.shape)


def refuse_distance(value: float, i: int, j: int) -> None:
    """Raise the error for a distance that is NaN, infinite or negative."""
    found = "NaN" if value != value else "infinity" if value > 0 else f"negative ({value})"
    raise ValueError(
        f"The distance between rows {i} and {j} is {found}. Negative values in data, NaN and "
        "infinity are not distances; to keep two rows apart, use cannot_link."
    )


def _first_impossible(values: Array, largest: float) -> int | None:
    """The flat position of the first value that no rounding explains."""
    # -1 often marks an unknown distance, so it is never rounding, however large the others are.
    floor = -min(ROUNDING * max(largest, 0), 0.5) if math.isfinite(largest) else -math.inf
    if math.isfinite(largest) and values.min(initial=0) >= floor:
        return None
    return int(np.argmin(np.isfinite(values) & (values >= floor)))


def _check_diagonal(rows: Array, values: Array, largest: float) -> None:
    for k in np.flatnonzero(values > math.sqrt(ROUNDING) * largest)[:1]:
        raise ValueError(
            f"Precomputed distances must have a zero diagonal, but the entry ({rows[k]}, "
            f"{rows[k]}) is {values[k]}. If these are similarities, turn them into distances first."
        )


def _merge_repeats(keys: Array, values: Floats, largest: float) -> tuple[Array, Floats]:
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    if len(starts) == len(keys):
        return keys, values
    merged = np.maximum.reduceat(values, starts)
    if (merged - np.minimum.reduceat(values, starts)).max() > ROUNDING * largest:
        warn(
            "The sparse matrix stores different distances in the same entry, and the largest "
            "counts. To add them up, as SciPy's conversions do, call sum_duplicates() first."
        )
    return keys[starts], merged


def _lists_pairs_once(below_diagonal: Array, mirrors: Array, n_rows: int) -> bool:
    """Whether the entries are too many to lie in one triangle, or to lack mirrors, by chance."""
    if below_diagonal.all() or not below_diagonal.any():
        return len(mirrors) >= 6
    return not mirrors.any() and len(mirrors) > 6 * n_rows  # chance would give 18 mutual pairs


def _not_symmetric(i: int, j: int, one: float, other: float) -> ValueError:
    return ValueError(
        f"Precomputed distances must be symmetric, but the entry ({i}, {j}) is {one} and the "
        f"entry ({j}, {i}) is {other}."
    )
