from typing import final

from cnbc._graph import SiteGraph
from eacc._core.constraints.sets import ConstrainedSets
from eacc._core.types import Indices, Mask

@final
class Growth:
    def __init__(
        self,
        graph: SiteGraph,
        sets: ConstrainedSets,
        item_of: Indices,
        constrained: Mask,
        by_rank: Indices,
    ) -> None: ...
    def run(self, sources: Indices, seeds: Indices, open_sites: Mask) -> Mask: ...
