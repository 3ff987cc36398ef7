"""What a search for balls needs from an index. `search.INDEXES` names them all."""

from abc import ABC, abstractmethod
from typing import Any

from eacc._neighbors.balls import Balls
from eacc._neighbors.points import Points


class Index(ABC):
    """Made from the sites alone. It only proposes candidates, and `Balls` picks among them."""

    needs_tree = False  # whether the sites must be a `Tree`, however many axes they have
    threaded = True  # whether threads can share it
    sites: Points
    block_size: int  # queries that take well under a second, since Ctrl-C waits for a block

    def prepared(self, k: int, n_jobs: int | None) -> "Index":
        """The index to use when the queries are all the sites, in case it can share their work."""
        return self

    @abstractmethod
    def propose(self, queries: Any, start: int, stop: int, balls: Balls) -> None:
        """Give ``balls``, for each query in the range, some sites that include its whole ball."""
