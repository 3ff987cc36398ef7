from typing import final

from eacc._core.constraints.sets import Rule
from eacc._core.types import Indices

N_MARKED: int

@final
class Sources(Rule):
    def __init__(self, n_items: int, holders: Indices, sources: Indices) -> None: ...
