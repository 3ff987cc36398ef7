from eacc._core.types import Array
from eacc._evidence.graph import Graph

def scale_votes(counts: Graph, present: Array, n_partitions: int) -> Graph: ...
