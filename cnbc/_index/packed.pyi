from cnbc._index.balls import Balls
from cnbc._index.tree import Tree
from eacc._core.types import Floats

GROUP_SIZE: int

class PackedIndex:
    block_size: int
    def __init__(self, tree: Tree) -> None: ...
    def propose(self, queries: Floats, balls: Balls) -> None: ...
