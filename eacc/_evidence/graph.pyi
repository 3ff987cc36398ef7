from typing import final

from scipy import sparse

from eacc._core.types import Array, Floats

@final
class Graph:
    size: int
    dense: bool
    starts: Array
    columns: Array
    values: Array
    def __init__(self, starts: Array, columns: Array, values: Array) -> None: ...
    @staticmethod
    def of(matrix: Array | sparse.csr_array) -> Graph: ...
    def diagonal(self) -> Floats: ...
    def to_csr(self) -> sparse.csr_array: ...
