from typing import final

from eacc._core.types import Array, Floats, Indices
from eacc._neighbors.points import Points

EMPTY: int

@final
class Lists:
    def __init__(
        self,
        n: int,
        k: int,
        *,
        own: bool = False,
        estimated: bool = False,
        n_jobs: int | None = 1,
        within: Floats | float = ...,
    ) -> None: ...
    @property
    def k(self) -> int: ...
    @property
    def own(self) -> bool: ...
    @property
    def lengths(self) -> Floats: ...
    @property
    def points(self) -> Array: ...
    def add(self, queries: Indices, points: Array, lengths: Array) -> None: ...
    def add_balls(
        self,
        queries: Points,
        start: int,
        query_numbers: Indices,
        sites: Points,
        site_numbers: Indices,
        sizes: Array,
        members: Array,
    ) -> None: ...
