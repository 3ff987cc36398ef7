"""Many partitions of the same rows: by k-means, on a graph, by other clusterers, or the user's."""

from eacc._ensemble.ensemble import Ensemble
from eacc._ensemble.kmeans.partitions import kmeans_ensemble
from eacc._ensemble.recipe import Recipe
from eacc._ensemble.table import table_ensemble

__all__ = ["Ensemble", "Recipe", "kmeans_ensemble", "table_ensemble"]
