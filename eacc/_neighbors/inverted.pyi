from typing import final

from eacc._neighbors.lists import Lists
from eacc._neighbors.points import Points

@final
class InvertedSearch:
    exact: bool
    def __init__(self, points: Points) -> None: ...
    def among_themselves(self, k: int, n_jobs: int | None, verbose: bool = False) -> Lists: ...
    def find(self, queries: Points, k: int, n_jobs: int | None) -> Lists: ...
