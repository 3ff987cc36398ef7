from typing import final

from eacc._core.types import Array

@final
class Edges:
    @property
    def n_points(self) -> int: ...
    def __init__(self, indices: Array, lengths: Array, rank: Array) -> None: ...

def local_lengths(indices: Array, lengths: Array) -> Array: ...
