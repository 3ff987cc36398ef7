"""`GuidedEAC`: the most accuracy for each answer.

``views`` measures the rows in several ways, and ``neighbourhoods`` accumulates evidence in each.
``proposals`` lets clusterings of them vote, weighted by the ``answers``. ``regression`` spreads the
answers, ``beliefs`` puts the steps together, and ``questions`` chooses what to ask next.
"""

from eacc._guided.estimator import GuidedEAC

__all__ = ["GuidedEAC"]
