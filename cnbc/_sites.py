"""The rows gathered into sites, with all that does not depend on constraints."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cnbc._graph import SiteGraph
from eacc._core.structures.sort import stable_order
from eacc._core.types import Array, Floats, Indices
from eacc._neighbors.index import Index
from eacc._neighbors.points import Points
from eacc._neighbors.search import choose_index


@dataclass(frozen=True)
class Sites:
    """Identical rows form one site. Sites are numbered for speed, and ranked to break ties."""

    graph: SiteGraph
    of_row: Indices
    by_rank: Indices  # the sites in site order
    first_row: Indices  # of each site
    beyond: Points | tuple[Floats, Array, Array]  # where to look past a neighbourhood
    seed_order: str

    def __len__(self) -> int:
        return len(self.by_rank)

    @cached_property
    def seeds(self) -> Indices:
        """The dense sites, in the order in which they may start a cluster."""
        dense = self.by_rank[np.flatnonzero(self.graph.dense[self.by_rank])]
        if self.seed_order == "input":
            return dense[stable_order(self.first_row[dense].astype(np.float64))]
        return dense[stable_order(-self.graph.ndf[dense])]

    @cached_property
    def clusters(self) -> Indices:
        """NBC's result: the seed of each site's cluster, or -1 for noise."""
        return self.graph.expand(self.seeds)

    @cached_property
    def index(self) -> Index:
        """An exact index for new rows, if there are features."""
        assert isinstance(self.beyond, Points)
        return choose_index(self.beyond, np.ones(len(self), dtype=np.int32), 0)

    @cached_property
    def farthest_covered(self) -> float:
        """A d² from site 0 that no point within any site's radius exceeds."""
        return 10 * self.index.sites.lengths_from(self.index.sites, 0).max()
