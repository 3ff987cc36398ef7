"""`GuidedEAC`: the most accuracy for each answer.

Before any answer, ``features`` scales the data in several views, and ``model.ensemble`` accumulates
evidence on the neighbour graph of each. Then ``voting`` weighs clusterings of it by the
``answers``, ``regression`` spreads the answers to the rows around them, and ``beliefs`` puts the
two together. From the beliefs come the labels (``decision``), those of new rows (``prediction``)
and the next ``questions``. Every tuned constant is in ``settings``.
"""

from eacc._guided.estimator import GuidedEAC

__all__ = ["GuidedEAC"]
