"""Moving the rows that lose least, until the number and the sizes of the clusters are as asked.

``search`` runs the stages: ``seeds`` picks clusters to start from, ``losses`` says what each move
costs, ``prices`` settles most rows, and ``program`` gives the rest to a solver and to ``repair``.
"""

from eacc._decision.losses import points_of_partitions
from eacc._decision.search import reassign
from eacc._decision.sizes import SIZE_PARAMETERS, Sizes

__all__ = ["SIZE_PARAMETERS", "Sizes", "points_of_partitions", "reassign"]
