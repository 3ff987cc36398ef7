"""Many partitions of the same rows: by k-means, on a graph, by other clusterers, or the user's."""

from eacc._ensemble.build import Recipe, build_ensemble, voting_weights
from eacc._ensemble.ensemble import Ensemble
from eacc._ensemble.kmeans.partitions import kmeans_ensemble
from eacc._ensemble.table import table_ensemble

__all__ = [
    "Ensemble",
    "Recipe",
    "build_ensemble",
    "kmeans_ensemble",
    "table_ensemble",
    "voting_weights",
]
