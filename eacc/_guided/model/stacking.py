"""One likelihood of the answers weighs the experts, and gives the error rates.

An expert scores each answered row without having seen that row's answers. The memberships are the
softmax of a weighted sum of the scores. Poor experts and poor answers both make for disagreement,
but only poor answers make the experts' surest rows disagree too.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from eacc._core.types import Floats
from eacc._guided import settings
from eacc._guided.arithmetic import Table, indicator, softmax
from eacc._guided.model.errors import ErrorModel

_RATE_BOUNDS = logit(1e-4), logit(0.95)


def usual_sharpness(width: int) -> float:
    """The log-odds that a difference of 1 in the scores stands for. More rivals take more."""
    return settings.SHARPNESS + float(np.log(max(width, 2) / 2))


def first_rates(given: Floats) -> Floats:
    """The rates to start from: those given, or else the mean of the prior."""
    wrong, right = settings.RATE_PRIOR
    return np.where(np.isnan(given), wrong / (wrong + right), given)


def stack(scores: Table, model: ErrorModel, given: Floats) -> tuple[Floats, Floats]:
    """The likeliest weights of the experts, and the rates, of which those ``given`` stay.

    ``scores`` has an axis for the experts, one for the answered rows and one for the clusters.
    """
    answers, n_experts, free = model.answers, len(scores), np.isnan(given)
    usual, rates = usual_sharpness(model.width), first_rates(given)
    flat, (first, second) = scores.reshape(n_experts, -1), answers.pairs.T
    ends = indicator(np.r_[first, second], len(answers.rows)).T
    signs, soft = np.sign(answers.pulls), np.abs(answers.pulls) * ~answers.hard
    n_labels = np.bincount(answers.answerers, minlength=len(given))
    # A labelled row is of a named class, so its label tests only the choice among those.
    named = np.zeros(scores.shape[1:], np.float32)
    named[answers.has_label, answers.n_classes :] = -np.inf
    prior_wrong, prior_right = settings.RATE_PRIOR
    floor = settings.LOWP * (len(answers.labelled) + settings.PFLOOR * len(first)) ** .5 * (free.any() or settings.FLOOR2 * (n_labels @ rates) / max(n_labels.sum(), 1))

    def loss(parameters: Floats) -> tuple[float, Floats]:
        weights, rates[free] = parameters[:n_experts], expit(parameters[n_experts:])
        log_odds = (weights.astype(np.float32) @ flat).reshape(named.shape) + named
        prior, log_total = _normalized(log_odds)
        posterior, log_joint = _normalized(log_odds + model.of_labels(rates))
        gain = np.sum(log_joint - log_total, dtype=np.float64) + n_labels[free] @ np.log(rates[free])
        slopes = posterior - prior
        right = np.bincount(answers.answerers, posterior[answers.labelled, answers.classes], len(given))
        by_rates = n_labels * (1 - rates) - right

        errors, true = model.pair_rates(rates), answers.agreement(prior[first], prior[second])
        chances = errors * (1 - true) + (1 - errors) * true
        gain += np.log(chances).sum()
        factors = np.tile(signs * (1 - 2 * errors) / chances, 2).astype(np.float32)
        pushes = prior * (ends @ (factors[:, None] * prior[np.r_[second, first]]))
        slopes += pushes - prior * pushes.sum(axis=1, keepdims=True)
        by_rates[-1] = soft @ ((1 - 2 * true) * errors * (1 - errors) / chances)

        wrong, right = prior_wrong, prior_right
        gain += np.sum(wrong * np.log(rates[free]) + right * np.log1p(-rates[free]))
        by_rates += wrong * (1 - rates) - right * rates
        offsets = (weights - usual / n_experts) / settings.WEIGHT_SPREAD**2
        gain -= offsets @ (weights - usual / n_experts) / 2
        short = min(weights.sum() - usual, 0) * floor
        gain -= short * (weights.sum() - usual) / 2
        return -gain, -np.r_[flat @ slopes.ravel() - offsets - short, by_rates[free]]

    start = np.r_[np.full(n_experts, usual / n_experts), logit(np.full(free.sum(), 0.1))]
    bounds = [(0, None)] * n_experts + [_RATE_BOUNDS] * free.sum()
    options = {"maxiter": 30, "ftol": 1e-5}
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    rates[free] = expit(best[n_experts:])
    rates[free] = np.minimum(rates, _surest(np.tensordot(np.float32(settings.SW[0] * best[:n_experts] + settings.SW[1] + settings.SW[2] * (np.arange(n_experts) % 4 % 3 > 0)), scores, 1), named, model))[free]
    if settings.DELTA:
        rates[:-1] = np.where(free, (rates - settings.DELTA * answers.n_classes / (len(answers.labelled) + 1e-9)).clip(1e-3), rates)[:-1]
    return best[:n_experts], rates


def _surest(scores, named, model):
    answers = model.answers
    m = len(answers.error_rates)
    caps = np.ones(m)
    if answers.n_classes < 2 or not settings.Q:
        return caps
    mean = (scores + named)[answers.labelled]
    top = np.partition(mean, -2, axis=1)[:, -2:]
    order = np.argsort((top[:, 0] - top[:, 1]) * answers.testable[answers.labelled] ** settings.TM, kind="stable")
    wrong = (mean.argmax(axis=1) != answers.classes)[order]
    for j in np.unique(answers.answerers):
        own = wrong[answers.answerers[order] == j]
        caps[j] = min((own[:n].sum() + settings.Z * own[:n].sum() ** .5 + settings.RATE_PRIOR[0]) / (n + settings.CB) for n in [int(np.ceil(len(own) * q)) for q in settings.Q] if n >= settings.QMIN or n == int(np.ceil(len(own) * settings.Q[-1])))
    return caps


def _normalized(log_odds: Table) -> tuple[Table, Table]:
    """The softmax of each row, and the log of what it was divided by."""
    chances = softmax(log_odds)
    return chances, log_odds.max(axis=1) - np.log(chances.max(axis=1))
