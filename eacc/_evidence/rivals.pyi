from eacc._core.types import Floats, Indices
from eacc._evidence.graph import Graph

def own_less_rival(
    similarity: Graph, starts: Indices, clusters: Indices, sizes: Floats, cluster_sizes: Floats
) -> Floats: ...
