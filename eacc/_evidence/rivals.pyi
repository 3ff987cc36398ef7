from eacc._core.types import Floats
from eacc._evidence.graph import Graph
from eacc._evidence.shares import Shares

def own_less_rival(similarity: Graph, shares: Shares) -> Floats: ...
