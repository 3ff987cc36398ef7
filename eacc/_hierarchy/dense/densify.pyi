from eacc._core.types import Floats
from eacc._evidence.graph import Graph
from eacc._evidence.parts import Parts

def cluster_distances(similarity: Graph, parts: Parts, ceiling: float, mean: bool) -> Floats: ...
