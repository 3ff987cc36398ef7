"""`GuidedEAC`: the most accuracy for each answer.

``features`` scales the ``points`` in several views, and ``model.members`` accumulates evidence on
the neighbour graph of each. The ``learner`` then runs ``model.inference`` on the user's
``knowledge``: a vote among clusterings, regressions on the answered rows, and one likelihood that
weighs them and gives the error rates. From its beliefs come the ``labelling``, the ``prediction``
of new rows, the ``suspects`` and the next ``questions``. The tuned constants are in ``settings``.
"""

from eacc._guided.estimator import GuidedEAC

__all__ = ["GuidedEAC"]
