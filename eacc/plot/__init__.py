"""Pictures of clusterings. They need Matplotlib, which the extra ``[plot]`` installs.

Each function draws on the given `matplotlib.axes.Axes`, or on that of a new figure, and returns it.
"""

from eacc.plot._clusters import clusters
from eacc.plot._coassociation import coassociation
from eacc.plot._confidence import confidence
from eacc.plot._dendrogram import dendrogram
from eacc.plot._profiles import profiles
from eacc.plot._stability import stability

__all__ = ["clusters", "coassociation", "confidence", "dendrogram", "profiles", "stability"]
