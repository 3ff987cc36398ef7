"""The soft answers that are likeliest to be wrong."""

from collections.abc import Hashable

import numpy as np
from sklearn.utils import Bunch

from eacc._core.types import Floats, Indices, Mask
from eacc._guided.model.inference import Beliefs
from eacc._results import column, table


def suspect_labels(beliefs: Beliefs, names: list[Hashable], count: int) -> Bunch:
    answers, posterior = beliefs.answers, beliefs.posterior
    soft = answers.error_rates[answers.answerers] != 0
    worst = _worst(posterior.wrong_labels, soft, count)
    places, given = answers.labelled[worst], answers.classes[worst]
    others = posterior.memberships[places]
    others[np.arange(len(worst)), given] = -1
    likelier = np.where(others.shape[1] > 1, others.argmax(axis=1), len(names))
    return table(
        row=answers.rows[places],
        answerer=answers.answerers[worst],
        given=column([names[k] for k in given]),
        likelier=column([names[k] if k < len(names) else None for k in likelier]),
        chance=posterior.wrong_labels[worst],
    )


def suspect_pairs(beliefs: Beliefs, count: int) -> Bunch:
    answers, chances = beliefs.answers, beliefs.posterior.wrong_pairs
    worst = _worst(chances, ~answers.hard, count)
    first, second = answers.rows[answers.pairs[worst].T]
    return table(
        first=first, second=second, together=answers.pulls[worst] > 0, chance=chances[worst]
    )


def _worst(chances: Floats, soft: Mask, count: int) -> Indices:
    places = np.flatnonzero(soft)
    return places[np.argsort(-chances[places], kind="stable")[: min(count, len(places))]]
