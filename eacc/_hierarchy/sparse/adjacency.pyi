from typing import final

from eacc._core.types import Floats, Indices
from eacc._evidence.graph import Graph
from eacc._evidence.shares import Shares

@final
class Adjacency:
    def __init__(self, graph: Graph, shares: Shares, extra: Graph) -> None: ...
    def remaining(self) -> tuple[Indices, Floats]: ...
