from typing import final

from scipy.sparse import csr_array

from eacc._core.constraints.sets import ConstrainedSets
from eacc._core.types import Floats, Indices, Mask
from eacc._hierarchy.sparse.adjacency import Adjacency

@final
class LabelTerm:
    def __init__(
        self,
        adjacency: Adjacency,
        sets: ConstrainedSets,
        histograms: csr_array,
        labelled: Floats,
        penalty: float,
        pooled: Mask | bool = True,
    ) -> None: ...
    def pairs(self, limit: float) -> tuple[Indices, Floats] | None: ...
