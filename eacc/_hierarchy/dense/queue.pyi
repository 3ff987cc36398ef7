from eacc._core.types import Floats, Indices

def agglomerate(
    distances: Floats, sizes: Indices, method: str, ceiling: float, budget: float = 2.0
) -> tuple[Indices, Floats]: ...
