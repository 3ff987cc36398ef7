"""From any method's preferences to labels that keep every hard constraint and size bound.

``losses`` says what each move costs. ``search`` tries numbers of clusters, and for each
``placement`` lets ``prices`` settle most rows and gives the rest to a ``program``.
"""

from eacc._decision.cuts import mend_cut
from eacc._decision.geometry import points_of_partitions, squares_to_clusters
from eacc._decision.search import decide, warn_if_missed
from eacc._decision.sizes import SIZE_PARAMETERS, Sizes

__all__ = [
    "SIZE_PARAMETERS",
    "Sizes",
    "decide",
    "mend_cut",
    "points_of_partitions",
    "squares_to_clusters",
    "warn_if_missed",
]
