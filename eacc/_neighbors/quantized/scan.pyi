from typing import final

from eacc._core.types import Array, Floats
from eacc._neighbors.lists import Lists
from eacc._neighbors.points import DensePoints
from eacc._neighbors.quantized.codes import Codes

def round_points(
    points: DensePoints, start: int, stop: int, origin: Floats, unit: float, table: Array
) -> None: ...
def sum_by_cell(table: Array, cells: Array, n_cells: int) -> Array: ...

@final
class Scan:
    def __init__(
        self, queries: Codes, sites: Codes, lists: Lists, *, mutual: bool = False
    ) -> None: ...
    def compare(self, queries: Array, sites: Array) -> None: ...
    def measure(self, queries: Array, candidates: Array) -> None: ...
