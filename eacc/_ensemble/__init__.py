"""Many partitions of the same rows: by k-means, by other clusterers, or from the user's table."""

from eacc._ensemble.clusterers import clusterer_ensemble
from eacc._ensemble.ensemble import Ensemble
from eacc._ensemble.kmeans.partitions import kmeans_ensemble
from eacc._ensemble.table import table_ensemble

__all__ = ["Ensemble", "clusterer_ensemble", "kmeans_ensemble", "table_ensemble"]
