"""One likelihood of the answers weighs the experts, and gives the error rates.

An expert scores each answered row without having seen that row's answers. The memberships are the
softmax of a weighted sum of the scores. Poor experts and poor answers both make for disagreement,
and the likelihood alone can hardly tell them apart. So unanimous experts are assumed to be nearly
right, which is a floor under the sum of the weights, and no rate may exceed the share of an
answerer's labels that disagree where the experts are surest.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from eacc._core.types import Floats
from eacc._guided import settings
from eacc._guided.arithmetic import Table, indicator, softmax
from eacc._guided.model.answers import Answers
from eacc._guided.model.errors import ErrorModel

_RATE_BOUNDS = 1e-4, 0.95
_STIFFNESS = 10  # of the floor, which is a quadratic penalty


def usual_sharpness(width: int) -> float:
    """The log-odds that a difference of 1 in the scores stands for. More rivals take more."""
    return settings.SHARPNESS + float(np.log(max(width, 2) / 2))


def first_rates(given: Floats) -> Floats:
    """The rates to start from: those given, or else about the mean of the prior."""
    return np.where(np.isnan(given), settings.MISFIT**2, given)


def stack(scores: Table, model: ErrorModel, given: Floats) -> tuple[Floats, Floats]:
    """The likeliest weights of the experts, and the rates, of which those ``given`` stay.

    ``scores`` has an axis for the experts, one for the answered rows and one for the clusters.
    """
    answers, n_experts, free = model.answers, len(scores), np.isnan(given)
    usual, rates = usual_sharpness(model.width), first_rates(given)
    flat, n_labels = scores.reshape(n_experts, -1), np.bincount(answers.answerers, None, len(given))
    # The floor serves only to tell wrong answers from hard rows, so it goes as they prove right.
    floor = _STIFFNESS * np.sqrt(n_labels.sum())
    doubt = 1 if free.any() else n_labels @ rates / max(n_labels.sum(), 1)
    floor, least = floor * doubt, usual * (1 + doubt)  # wrong targets shrink the scores
    scale = 1 + (len(answers.classes) + len(answers.pairs)) / 20  # or the first step overshoots
    spread = settings.SHARPNESS / 2
    prior_wrong, prior_right = settings.MISFIT, 1 / settings.MISFIT  # most answerers are right

    def loss(parameters: Floats) -> tuple[float, Floats]:
        weights, rates[free] = parameters[:n_experts], expit(parameters[n_experts:])
        log_odds = (weights.astype(np.float32) @ flat).reshape(scores.shape[1:])
        gain, by_log_odds, by_rates = _log_likelihood(log_odds, model, rates)
        gain += (n_labels + prior_wrong)[free] @ np.log(rates[free])
        gain += prior_right * np.log1p(-rates[free]).sum()
        by_rates += (n_labels + prior_wrong) * (1 - rates) - prior_right * rates
        offsets, short = (weights - usual / n_experts) / spread, min(weights.sum() - least, 0)
        gain -= (offsets @ offsets + floor * short**2) / 2
        by_weights = flat @ by_log_odds.ravel() - offsets / spread - floor * short
        return -gain / scale, -np.r_[by_weights, by_rates[free]] / scale

    start = np.r_[np.full(n_experts, usual / n_experts), np.full(free.sum(), logit(0.1))]
    bounds = [(0, None)] * n_experts + [logit(_RATE_BOUNDS)] * free.sum()
    if free[-1]:
        bounds[-1] = logit([_RATE_BOUNDS[0], 0.45])
    options = {"maxiter": 30, "ftol": 1e-5}
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    rates[free] = expit(best[n_experts:])
    if free[:-1].any() and answers.n_classes > 1:
        rates[:-1] = np.where(free, _credible(rates, scores.mean(axis=0), answers), given)[:-1]
    rates[-1] = min(rates[-1], model.most_pair_rate) if free[-1] else rates[-1]
    return best[:n_experts], rates


def sureness(answers: Answers, rates: Floats) -> float:
    """The share of their log-odds that the experts can claim for a row without a label.

    The floor under the weights helps to tell wrong labels. Where those are few for each class, it
    overstates what the experts know.
    """
    n_labels = max(len(answers.classes), 1)
    right = 1 - float(rates[answers.answerers].sum()) / n_labels
    return right ** (settings.WARINESS * (answers.n_classes / n_labels) ** 0.5)


def _log_likelihood(
    log_odds: Table, model: ErrorModel, rates: Floats
) -> tuple[float, Table, Floats]:
    """Of the answers, less the log of each label's rate. With its slopes, in the rates' logits."""
    answers = model.answers
    # A labelled row is of a named class, so its label tests only the choice among those.
    log_odds[answers.has_label, answers.n_classes :] = -np.inf
    prior, log_total = _normalized(log_odds)
    posterior, log_joint = _normalized(log_odds + model.of_labels(rates))
    right = posterior[answers.labelled, answers.classes]
    by_rates = -np.bincount(answers.answerers, right, len(rates)).astype(np.float64)

    (first, second), errors = answers.pairs.T, model.pair_rates(rates)
    true = answers.agreement(prior[first], prior[second])
    chances = errors * (1 - true) + (1 - errors) * true
    factors = np.tile(np.sign(answers.pulls) * (1 - 2 * errors) / chances, 2)
    ends = indicator(np.r_[first, second], len(prior), factors).T
    pushes = prior * (ends @ prior[np.r_[second, first]])
    by_rates[-1] = np.abs(answers.pulls) @ ((1 - 2 * true) * errors * (1 - errors) / chances)
    gain = np.sum(log_joint - log_total, dtype=np.float64) + np.log(chances).sum()
    return gain, posterior + pushes - prior * (1 + pushes.sum(axis=1, keepdims=True)), by_rates


def _credible(rates: Floats, scores: Table, answers: Answers) -> Floats:
    """The rates, lowered to what the surest rows bear out, and by what few labels cannot show."""
    named = scores[answers.labelled, : answers.n_classes]
    second, best = np.partition(named, -2, axis=1)[:, -2:].T
    order = np.argsort(second - best, kind="stable")
    disagrees, rates = (named.argmax(axis=1) != answers.classes)[order], rates.copy()
    for answerer in np.unique(answers.answerers):
        own = disagrees[answers.answerers[order] == answerer]
        surest = own[: int(np.ceil(settings.SUREST * len(own)))]
        most = surest.sum() + np.sqrt(surest.sum()) + settings.MISFIT  # with a standard error
        rates[answerer] = min(rates[answerer], most / (len(surest) + 1))
    doubt = settings.MISFIT * settings.FEW_LABELS * answers.n_classes / len(order)
    return np.maximum(rates - doubt, np.minimum(rates, 10 * _RATE_BOUNDS[0]))


def _normalized(log_odds: Table) -> tuple[Table, Table]:
    """The softmax of each row, and the log of what it was divided by."""
    chances = softmax(log_odds)
    return chances, log_odds.max(axis=1) - np.log(chances.max(axis=1))
