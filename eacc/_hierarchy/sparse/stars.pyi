from eacc._core.constraints.sets import ConstrainedSets
from eacc._core.types import Floats, Indices
from eacc._hierarchy.sparse.adjacency import Adjacency

def merge_best_first(
    adjacency: Adjacency,
    pairs: Indices,
    sums: Floats,
    sets: ConstrainedSets,
    floor: float,
    merges: object,
) -> None: ...
