from eacc._core.constraints.sets import ConstrainedSets
from eacc._core.types import Floats, Indices

def agglomerate(
    distances: Floats,
    sizes: Floats,
    sets: ConstrainedSets,
    method: str,
    ceiling: float,
    budget: float = 2.0,
) -> tuple[Indices, Floats]: ...
