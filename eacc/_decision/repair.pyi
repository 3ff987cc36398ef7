from typing import final

from scipy import sparse

from eacc._core.types import Floats, Indices

@final
class Repair:
    def __init__(
        self, matrix: sparse.csc_array, low: Floats, high: Floats, costs: Floats, chosen: Indices
    ) -> None: ...
    def run(self, budget: int) -> bool: ...
