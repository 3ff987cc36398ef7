"""`GuidedEAC`: the most accuracy for each answer.

Before any answer, ``views`` scales the features in several ways and ``neighbourhoods`` accumulates
evidence in each. Then ``voting`` weighs clusterings of them by the ``answers``, ``regression``
spreads the answers to the rows around them, and ``beliefs`` puts the two together. From the
beliefs come the labels (``decision``) and the next questions (``points`` and ``pairs``).
"""

from eacc._guided.estimator import GuidedEAC

__all__ = ["GuidedEAC"]
