from cnbc._graph import SiteGraph
from eacc._core.constraints.sets import ConstrainedSets
from eacc._core.types import Indices

def join_deferred(graph: SiteGraph, sets: ConstrainedSets, cluster_of: Indices) -> None: ...
