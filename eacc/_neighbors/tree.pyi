from typing import final

from eacc._core.types import Floats, Indices
from eacc._neighbors.points import DensePoints

@final
class Tree(DensePoints):
    def __init__(self, given: DensePoints) -> None: ...
    @property
    def order(self) -> Indices: ...

def spatial_order(points: Floats) -> Indices: ...
