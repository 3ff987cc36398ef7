from cnbc._graph import Graph
from eacc._core.constraints.sets import ConstrainedSets
from eacc._core.types import Indices

def join_deferred(graph: Graph, sets: ConstrainedSets, cluster_of: Indices) -> None: ...
