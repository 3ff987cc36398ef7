from typing import final

from eacc._core.constraints.sets import ConstrainedSets
from eacc._core.types import Floats, Indices
from eacc._evidence.graph import Graph
from eacc._evidence.parts import Parts

@final
class Adjacency:
    def __init__(self, graph: Graph, parts: Parts, extra: Graph) -> None: ...
    def remaining(
        self, sets: ConstrainedSets, limit: float = ...
    ) -> tuple[Indices, Floats] | None: ...
