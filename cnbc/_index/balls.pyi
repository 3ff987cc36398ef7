from typing import final

import numpy as np

from eacc._core.types import Array, Floats

TOLERANCE: float
WEIGHTED: np.dtype[np.void]

def require_room(n_bytes: float) -> None: ...

@final
class Balls:
    def __init__(self, weights: Array, k: int, n_queries: int) -> None: ...
    def arrays(self) -> tuple[Array, Array]: ...
    def add_candidates(
        self, queries: Floats, points: Floats, starts: Array, stops: Array, candidates: Array
    ) -> None: ...
    def add_rows(self, lengths: Floats, offsets: Array) -> None: ...
