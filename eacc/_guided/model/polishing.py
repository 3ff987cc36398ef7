"""From log-odds to memberships, with linear discriminants as further evidence.

Those settle close calls, but are not calibrated, so the result is made no surer on the whole.
"""

import numpy as np
from sklearn.preprocessing import normalize

from eacc._core.types import Indices
from eacc._guided import settings
from eacc._guided.arithmetic import Table, centres, in_blocks, sample, softmax
from eacc._guided.model.answers import Answers
from eacc._guided.model.errors import Posterior
from eacc._guided.model.mixture import Gaussians
from eacc._guided.model.voting import Vote

_N_JUDGES = 1000  # points on which the confidence is matched


def polish(
    vote: Vote, log_odds: Table, answers: Answers, posterior: Posterior, sureness: float = 1
) -> Table:
    """An answered point has the mean memberships of its answered rows.

    The others are as sure, on the whole, as the log-odds times ``sureness`` would make them.
    """
    members, wide = vote.members, vote.members.main_view.by_direction
    fixed, which = np.unique(answers.points[answers.filled], return_inverse=True)
    targets = centres(posterior.memberships[answers.filled], which, np.ones(len(which)))
    points = members.table(members.main_view)

    gaussians = Gaussians(points, members.weights, vote.width)
    some = gaussians.sampled
    current = softmax(log_odds[some])
    current[np.isin(some, fixed)] = targets[np.isin(fixed, some)]
    # Squared, or the faint memberships of a large cluster would drown a small one.
    fitted = gaussians.fit(normalize(np.square(current), "l1"), settings.SHRINKAGE[wide])
    slopes, offsets = (settings.DISCRIMINANT_SAY * part for part in fitted)
    if wide:
        some = some[sample(len(some) // 2 + 1, len(some))]
        scores = log_odds[some] + points[some] @ slopes + offsets
        offsets += _evening(scores, members.weights[some], settings.EVENNESS * vote.chance_of_even)

    def discriminated(rows: slice | Indices) -> Table:
        return log_odds[rows] + points[rows] @ slopes + offsets

    power, free = 1.0, np.setdiff1d(sample(_N_JUDGES, len(points)), fixed)
    if len(free):
        powers, scores = np.linspace(0.1, 1, 7, dtype=np.float32), discriminated(free)
        reached = [softmax(each * scores).max(axis=1).mean() for each in powers]
        wanted = softmax(sureness * log_odds[free]).max(axis=1).mean()
        power = float(np.interp(wanted, reached, powers))
    memberships = in_blocks(
        lambda rows: softmax(power * discriminated(rows)), log_odds.shape, members.n_jobs
    )
    memberships[fixed] = targets
    return memberships


def _evening(log_odds: Table, weights: Table, strength: float) -> Table:
    """What to add to each cluster's log-odds, so that a large one pays for its size."""
    chances, offsets = softmax(log_odds), np.zeros_like(log_odds[0])
    for _ in range(8):  # in damped steps, as full ones would oscillate
        factors = np.exp(offsets)
        sizes = factors * (weights / (chances @ factors) @ chances) * (len(factors) / weights.sum())
        offsets -= (offsets + strength * np.log(sizes + settings.MISFIT)) / 4
    return offsets
