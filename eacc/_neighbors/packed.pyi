from eacc._core.types import Floats
from eacc._neighbors.balls import Balls
from eacc._neighbors.tree import Tree

GROUP_SIZE: int

class PackedIndex:
    block_size: int
    def __init__(self, tree: Tree) -> None: ...
    def propose(self, queries: Floats, balls: Balls) -> None: ...
