"""The entries of a sparse matrix whose positions are pairs of rows."""

import numpy as np
from scipy import sparse

from eacc._core.memory import require_memory
from eacc._core.types import Array, Floats


def stored_entries(matrix: sparse.sparray, name: str) -> tuple[Array, Array, Floats]:
    """The rows, columns and values as stored, with their repeats and their zeros.

    Formats that store whole blocks or diagonals pad them with zeros, so there a zero is absent.
    """
    what = f"Reading the {matrix.nnz:,} entries of {name}"
    require_memory(80 * matrix.nnz, what, "Store fewer pairs.")
    entries = matrix.tocoo()
    rows, columns = entries.coords
    values = entries.data.astype(np.float64, casting="same_kind")
    if matrix.format == "bsr" and matrix.blocksize != (1, 1):
        return rows[values != 0], columns[values != 0], values[values != 0]
    return rows, columns, values
