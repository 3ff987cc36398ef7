from eacc._core.constraints.sets import ConstrainedSets
from eacc._core.types import Indices

def join_smallest_first(
    sets: ConstrainedSets, cluster_sizes: Indices, budget: int
) -> tuple[Indices, bool]: ...
