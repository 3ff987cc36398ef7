from typing import final

from scipy.sparse import csr_array

from eacc._core.types import Floats
from eacc._hierarchy.sparse.adjacency import Adjacency

@final
class LabelTerm:
    def __init__(
        self, adjacency: Adjacency, histograms: csr_array, labelled: Floats, penalty: float
    ) -> None: ...
