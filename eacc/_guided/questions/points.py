"""Which rows to ask about: those that stand for many doubtful rows far from any known one."""

import heapq
from numbers import Real

import numpy as np

from eacc._core.types import DataLike, Indices
from eacc._guided import settings
from eacc._guided.arithmetic import Table, block_size, margins, sample, squared_distances
from eacc._guided.model.beliefs import Beliefs
from eacc._guided.model.ensemble import Ensemble

_CANDIDATES = 1000, 4000  # for a round of usual size, and at most
_N_WITNESSES = 4000
_MOST_KNOWN = 40_000  # past this, a sample of the known rows covers the witnesses as well


def read_rows(rows: DataLike, n_samples: int) -> Indices:
    """Validate the positions of the rows to skip."""
    listed = [] if rows is None else list(rows) if np.iterable(rows) else [rows]
    for row in listed:
        is_number = isinstance(row, Real) and not isinstance(row, bool)
        if not (is_number and 0 <= row < n_samples and row == int(row)):
            raise ValueError(
                f"skip has the entry {row!r}, but must hold row positions, whole numbers from 0 "
                f"to {n_samples - 1}. For a mask, pass np.flatnonzero(mask)."
            )
    return np.array(listed, dtype=np.intp)


def choose_points(
    ensemble: Ensemble, beliefs: Beliefs, count: int, allowed: Indices, known: Indices
) -> Indices:
    """The best ``count`` of the ``allowed`` rows, best first.

    This is greedy facility location: each choice most shortens the distance from a sample of
    witnesses to their nearest known row, weighted by the doubt about each witness.
    """
    count = min(count, len(allowed))
    if count == 0:
        return allowed[:0]
    points, memberships = beliefs.points, beliefs.memberships
    point_of_row = ensemble.rows.point_of_row
    doubt = 1 - margins(memberships, memberships.argmax(axis=1))
    if len(classes := beliefs.answers.classes):
        unnamed = memberships[:, classes.max() + 1 :].sum(axis=1)
        doubt = np.maximum(doubt, settings.UNNAMED * unnamed)
    doubt += settings.LEAST_DOUBT
    # Each round draws afresh. The weighted shuffle puts doubtful rows first more often.
    rng = np.random.default_rng(len(known))
    urgency = doubt[point_of_row[allowed]] * ensemble.row_weights[allowed]
    shuffled = allowed[np.argsort(-urgency / rng.exponential(size=len(allowed)))]
    candidates = shuffled[: np.clip(4 * count, *_CANDIDATES)]
    witnesses = sample(_N_WITNESSES, len(points), seed=len(known))

    distances = squared_distances(points[point_of_row[candidates]], points[witnesses])
    np.sqrt(distances, out=distances)
    if len(known):
        known = point_of_row[known[sample(_MOST_KNOWN, len(known))]]
        nearest = _distance_to_nearest(points[witnesses], points[known])
    else:
        nearest = distances.max(axis=0)
    chosen = _cover(distances, nearest, (doubt * ensemble.weights)[witnesses], count)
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
