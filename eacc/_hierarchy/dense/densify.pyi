from eacc._core.types import Floats
from eacc._evidence.graph import Graph
from eacc._evidence.shares import Shares

def cluster_distances(similarity: Graph, shares: Shares, ceiling: float, mean: bool) -> Floats: ...
