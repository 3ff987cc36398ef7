from typing import final

from eacc._core.constraints.sets import Rule
from eacc._core.types import Indices

@final
class CannotLinks(Rule):
    def __init__(self, n_items: int, pairs: Indices) -> None: ...
