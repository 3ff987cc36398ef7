from eacc._core.constraints.sets import ConstrainedSets
from eacc._core.types import Floats, Indices
from eacc._hierarchy.sparse.adjacency import Adjacency
from eacc._hierarchy.sparse.label_term import LabelTerm

def average_link(
    adjacency: Adjacency, labels: LabelTerm, sets: ConstrainedSets, floor: float
) -> tuple[Indices, Floats]: ...
