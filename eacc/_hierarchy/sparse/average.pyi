from eacc._core.constraints.sets import ConstrainedSets
from eacc._core.types import Floats, Indices
from eacc._hierarchy.sparse.adjacency import Adjacency
from eacc._hierarchy.sparse.label_term import LabelTerm

STEPS_PER_ENTRY: int
SPARE_STEPS: int
HUB_STEPS: int

def average_link(
    adjacency: Adjacency, labels: LabelTerm, sets: ConstrainedSets, floor: float
) -> tuple[Indices, Floats]: ...
