from scipy.sparse import csr_array

from eacc._core.constraints.sets import ConstrainedSets
from eacc._core.types import Indices

def join_first_fit(sets: ConstrainedSets, rare: csr_array) -> Indices: ...
