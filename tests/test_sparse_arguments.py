"""SciPy sorts a sparse matrix in place in many of its methods. The caller's must stay as it is."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import sparse

from cnbc import NBC
from eacc import confidence, linkage, plot, violations

LABELS = [0, 0, 1]
USES = {
    "linkage": lambda matrix: linkage(matrix, metric="precomputed", missing=9),
    "confidence": lambda matrix: confidence(matrix, LABELS),
    "constraints": lambda matrix: violations(LABELS, must_link=matrix),
    "NBC": lambda matrix: NBC(1, metric="precomputed").fit(matrix),
    "plot": lambda matrix: plt.close(plot.coassociation(matrix, LABELS).figure),
}


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64])
@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csc_matrix])
@pytest.mark.parametrize("use", USES)
def test_an_unsorted_matrix_is_left_unsorted(use, kind, dtype):
    values, columns = [2, 1, 3, 1, 3, 2], [2, 1, 2, 0, 1, 0]
    matrix = kind((np.array(values, dtype), columns, [0, 2, 4, 6]))
    USES[use](matrix)
    assert (matrix.data.tolist(), matrix.indices.tolist()) == (values, columns)
