"""Neighbour search, for both packages and every `predict`.

`nearest` gives each row a fixed number of neighbours. `search` gives NBC's balls, which keep ties.
"""

from eacc._neighbors.chunked.graph import chunked_graph
from eacc._neighbors.metrics import METRICS, embed
from eacc._neighbors.nearest import NearestRows, Neighbors, neighbor_graph

__all__ = [
    "METRICS",
    "NearestRows",
    "Neighbors",
    "chunked_graph",
    "embed",
    "neighbor_graph",
]
