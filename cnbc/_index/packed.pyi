from typing import final

from cnbc._index.balls import Balls
from cnbc._index.tree import Tree
from eacc._core.types import Floats

@final
class PackedSearch:
    def __init__(self, tree: Tree, k: int) -> None: ...
    @property
    def n_measured(self) -> int: ...
    def run(self, queries: Floats, balls: Balls) -> None: ...
