from eacc._neighbors.balls import Balls
from eacc._neighbors.index import Index
from eacc._neighbors.points import Points
from eacc._neighbors.tree import Tree

GROUP_SIZE: int

class PackedIndex(Index):
    sites: Tree
    def __init__(self, tree: Tree) -> None: ...
    def propose(self, queries: Points, start: int, stop: int, balls: Balls) -> None: ...
