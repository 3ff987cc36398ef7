from eacc._core.constraints.sets import ConstrainedSets
from eacc._core.types import Floats, Indices
from eacc._evidence.graph import Graph
from eacc._evidence.parts import Parts

def single_link(
    graph: Graph, parts: Parts, sets: ConstrainedSets, floor: float
) -> tuple[Indices, Floats]: ...
