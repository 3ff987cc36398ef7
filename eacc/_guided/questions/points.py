"""Which rows to ask about: those that stand for many doubtful rows far from any known one."""

import heapq

import numpy as np

from eacc._core.types import Indices
from eacc._guided import settings
from eacc._guided.arithmetic import Table, block_size, margins, sample, squared_distances
from eacc._guided.model.inference import Beliefs
from eacc._guided.points import ViewedPoints

_CANDIDATES = 1000, 4000  # for a round of usual size, and at most
_N_WITNESSES = 4000
_MOST_KNOWN = 40_000  # past this, a sample of the known rows covers the witnesses as well


def choose_points(
    points: ViewedPoints, beliefs: Beliefs, count: int, allowed: Indices, known: Indices
) -> Indices:
    """The best ``count`` of the ``allowed`` rows, best first.

    This is greedy facility location: each choice most shortens the distance from a sample of
    witnesses to their nearest known row, weighted by the doubt about each witness.
    """
    count = min(count, len(allowed))
    if count == 0:
        return allowed[:0]
    table, memberships, point_of_row = beliefs.points, beliefs.memberships, points.of_row
    doubt = 1 - margins(memberships)
    if len(classes := beliefs.answers.classes):
        unnamed = memberships[:, classes.max() + 1 :].sum(axis=1)
        doubt = np.maximum(doubt, unnamed)
    doubt += settings.MISFIT  # even a sure row may be wrong
    # Each round draws afresh. The weighted shuffle puts doubtful rows first more often.
    rng = np.random.default_rng(len(known))
    stakes, n_candidates = doubt * points.weights, np.clip(4 * count, *_CANDIDATES)
    own = point_of_row[allowed]
    urgency = stakes[own] / np.bincount(own)[own] * ~points.empty[allowed]
    if points.row_weights is not None:
        urgency *= points.row_weights[allowed] > 0
    keys = -urgency / rng.exponential(size=len(allowed))
    first = np.argpartition(keys, min(max(count, n_candidates), len(keys)) - 1)
    first = first[: max(count, n_candidates)]
    shuffled = allowed[first[np.lexsort([first, keys[first]])]]
    candidates = shuffled[:n_candidates]
    witnesses = sample(_N_WITNESSES, len(points), seed=len(known))

    distances = squared_distances(table[point_of_row[candidates]], table[witnesses])
    np.sqrt(distances, out=distances)
    if len(known):
        known = point_of_row[known[sample(_MOST_KNOWN, len(known))]]
        nearest = _distance_to_nearest(table[witnesses], table[known])
    else:
        nearest = distances.max(axis=0)
    chosen = _cover(distances, nearest, stakes[witnesses], count)
    return np.concatenate([candidates[chosen], shuffled[len(candidates) : count]])


def _distance_to_nearest(points: Table, known: Table) -> Table:
    blocks = np.array_split(points, 1 + len(points) // block_size(len(known)))
    return np.sqrt(np.concatenate([squared_distances(part, known).min(axis=1) for part in blocks]))


def _cover(distances: Table, nearest: Table, weights: Table, count: int) -> list[int]:
    """Gains only shrink as rows are chosen, so a stale gain is recomputed only when it leads."""

    def gain(i: int) -> float:
        return float(np.maximum(nearest - distances[i], 0) @ weights)

    queue = [(-gain(i), i) for i in range(len(distances))]
    heapq.heapify(queue)
    chosen: list[int] = []
    while queue and len(chosen) < count:
        _, i = heapq.heappop(queue)
        fresh = (-gain(i), i)
        if queue and queue[0] < fresh:
            heapq.heappush(queue, fresh)
        else:
            chosen.append(i)
            nearest = np.minimum(nearest, distances[i])
    return chosen
