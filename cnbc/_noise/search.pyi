from typing import final

from cnbc._distances import Distances
from cnbc._graph import SiteGraph
from eacc._core.constraints.sets import ConstrainedSets
from eacc._core.types import Floats, Indices
from eacc._neighbors.points import Points

@final
class NearestCluster:
    def __init__(
        self, graph: SiteGraph, beyond: Points | Distances, site_of_row: Indices, labels: Indices
    ) -> None: ...
    def find(self, sites: Indices) -> tuple[Indices, Floats]: ...
    def join(self, sites: Indices, items: Indices, sets: ConstrainedSets) -> Indices: ...
