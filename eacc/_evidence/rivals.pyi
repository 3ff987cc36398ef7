from eacc._core.types import Floats
from eacc._evidence.graph import Graph
from eacc._evidence.parts import Parts

def own_and_rival(
    similarity: Graph, parts: Parts, cluster_sizes: Floats, start: int, stop: int
) -> Floats: ...
