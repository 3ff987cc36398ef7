from eacc._core.constraints.sets import ConstrainedSets
from eacc._core.types import Floats, Indices

def join_closest_rows(sets: ConstrainedSets, X: Floats, cluster_of_row: Indices) -> Indices: ...
