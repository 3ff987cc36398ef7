from typing import final

from eacc._core.types import Array, Floats
from eacc._neighbors.points import Points

TOLERANCE: float

def require_room(n_bytes: float) -> None: ...

@final
class Balls:
    cost: float
    def __init__(self, weights: Array, k: int, n_queries: int) -> None: ...
    @property
    def k(self) -> int: ...
    @property
    def n_members(self) -> int: ...
    @property
    def site_weights(self) -> Array: ...
    def blank(self, n_queries: int) -> Balls: ...
    def arrays(self) -> tuple[Array, Array]: ...
    def add_candidates(
        self,
        queries: Points,
        first_query: int,
        sites: Points,
        starts: Array,
        stops: Array,
        candidates: Array,
    ) -> None: ...
    def add_rows(self, lengths: Floats, offsets: Array) -> None: ...
