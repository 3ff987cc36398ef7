from eacc._core.types import Array, Indices
from eacc._ensemble.graph.edges import Edges

BATCH_SIZE: int

def sweep(edges: Edges, starts: list[Indices], most_sweeps: int) -> tuple[Array, int]: ...
def count_kept(labels: Array, start: int, stop: int, ends: Array) -> Array: ...
