from eacc._core.types import Array, Indices
from eacc._ensemble.graph.edges import Edges

def grow(edges: Edges, starts: Indices, largest: int) -> tuple[Array, Indices]: ...
