"""Pictures of clusterings. They need Matplotlib, which the extra ``[plot]`` installs.

Each function draws on the given `matplotlib.axes.Axes`, or on that of a new figure, and returns it.
"""

from eacc._plot_matrix import coassociation
from eacc._plot_points import clusters, confidence
from eacc._plot_tree import dendrogram

__all__ = ["clusters", "coassociation", "confidence", "dendrogram"]
