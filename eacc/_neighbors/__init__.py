"""Neighbour search, for both packages and every `predict`.

`nearest` gives each row a fixed number of neighbours, and `search` gives NBC's balls, which keep
ties. Both take their index from `search.choose_index`, so a new one serves every estimator.
"""

from eacc._neighbors.chunked.graph import chunked_graph, nearest_in_chunks
from eacc._neighbors.chunked.steps import read_chunk, take_points
from eacc._neighbors.metrics import METRICS, embed
from eacc._neighbors.nearest import NearestRows, Neighbors, neighbor_graph, weighted_hosts

__all__ = [
    "METRICS",
    "NearestRows",
    "Neighbors",
    "chunked_graph",
    "embed",
    "nearest_in_chunks",
    "neighbor_graph",
    "read_chunk",
    "take_points",
    "weighted_hosts",
]
