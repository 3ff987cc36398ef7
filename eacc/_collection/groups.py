"""Groups of new rows that belong to no cluster.

Distance does not find them, since a new class is no farther from the others than they are from
each other. A ball that holds nearly only new rows does: this is Kulldorff's scan statistic, with
centres that move to where the new rows are.
"""

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from eacc._collection.rows import stack
from eacc._core.structures.union_find import components
from eacc._core.types import Array, Features, Floats, Indices
from eacc._neighbors import NearestRows, Neighbors

SMALLEST = 8  # distinct rows in a group
PURITY = 2 / 3  # the least share of new rows in its ball
THINNING = 0.2  # the share of old rows that such a ball is expected to have, over the usual share
PUSH = 0.5  # how far a ball shies from the old rows nearest it; 0 makes it one around its mean

_N_REPELLING = 30  # those rows
_N_STEPS = 2
_MOST_SEEDS = 200


def find_groups(
    old: Features, clusters: Indices, new: Features, near: Neighbors, hosts: Indices
) -> list[Indices]:
    """Disjoint sets of positions in ``new``.

    ``clusters`` are those of the ``old`` points. The new ones are ``near`` these, and would
    otherwise join the clusters ``hosts``.
    """
    n_old, n_new = old.shape[0], new.shape[0]
    if n_new < SMALLEST:
        return []
    peers = NearestRows(new).neighbors(new, SMALLEST, None)
    points, share = stack([old, new]), n_new / (n_old + n_new)
    evidence = np.repeat([np.log(THINNING), _gain(share)], [n_old, n_new])
    balls = [n_old + seed for seed in _seeds(peers, near)]
    for _ in range(_N_STEPS):
        groups = [group for ball in balls if len(group := ball[ball >= n_old]) > SMALLEST / 2]
        balls = _balls_around(groups, points, n_old, evidence) if groups else []

    bar, sizes = np.log(n_old + n_new) + 2, np.bincount(clusters)  # any point could be a centre
    found, free = [], np.ones(n_new, dtype=bool)
    for ball in sorted(balls, key=lambda ball: -evidence[ball].sum()):
        group, within = ball[ball >= n_old] - n_old, clusters[ball[ball < n_old]]
        if evidence[ball].sum() > bar and free[group].mean() > 0.75:
            is_pure, group = len(group) >= PURITY * len(ball), group[free[group]]
            free[group] = False
            # A ball that holds most of an old cluster shows only that the cluster has grown.
            grown = 2 * np.bincount(within, minlength=len(sizes)) > sizes.clip(SMALLEST)
            if is_pure and not grown.any():
                found.append((group, len(within)))

    # A group must also stand out from the other new rows of its host, which may be many.
    arrivals, parts = np.bincount(hosts[free], minlength=len(sizes)), []
    for group, n_within in found:
        host = np.bincount(hosts[group]).argmax()
        usual = max(share, arrivals[host] / (arrivals[host] + sizes[host]))
        if len(group) * _gain(usual) + n_within * np.log(THINNING) > bar:
            parts += _connected(group, peers.indices)
    return [part for part in parts if len(part) >= SMALLEST]


def _gain(share: float) -> float:
    """The evidence that a new row gives for a group, where this share of the rows is new."""
    return float(np.log((1 - THINNING * (1 - share)) / share))


def _seeds(peers: Neighbors, near: Neighbors) -> list[Indices]:
    """The neighbourhoods of new rows that are nearer to other new rows than to old ones."""
    ratios = peers.lengths[:, -3:].mean(axis=1) / (near.lengths[:, :5].mean(axis=1) + 1e-30)
    seeds: list[Indices] = []
    covered: set[int] = set()
    for row in np.argsort(ratios, kind="stable")[: np.sum(ratios < 1)]:
        if row not in covered and len(seeds) < _MOST_SEEDS:
            seeds.append(peers.indices[row])
            covered.update(peers.indices[row])
    return seeds


def _balls_around(
    groups: list[Indices], points: Features, n_old: int, evidence: Floats
) -> list[Indices]:
    """For each group, the points of the ball that has most evidence."""
    distances = _distances_to_means(points, groups)
    repelling = [_nearest(row[:n_old], _N_REPELLING) for row in distances]
    distances -= PUSH * _distances_to_means(points, repelling)
    orders = map(_nearest, distances, (50 + 6 * len(group) for group in groups))
    return [order[: np.cumsum(evidence[order]).argmax() + 1] for order in orders]


def _distances_to_means(points: Features, sets: list[Indices]) -> Array:
    """Squared, with a row for each set. A member's is to the mean of the others."""
    rows, starts = np.concatenate(sets), np.cumsum([0, *map(len, sets)])
    members = (np.ones(len(rows), np.float32), rows, starts)
    means = normalize(sparse.csr_array(members, shape=(len(sets), points.shape[0])), "l1") @ points
    lengths = row_norms(means, squared=True)[:, None] + row_norms(points, squared=True)
    lengths -= safe_sparse_dot(2 * means, points.T, dense_output=True)
    for row, own in zip(lengths, sets, strict=True):
        row[own] *= (len(own) / max(len(own) - 1, 1)) ** 2
    return lengths


def _nearest(distances: Array, count: int) -> Indices:
    some = np.argpartition(distances, min(count, len(distances) - 1))[:count]
    return some[np.argsort(distances[some])]


def _connected(group: Indices, peers: Array) -> list[Indices]:
    edges = np.column_stack([group.repeat(peers.shape[1]), peers[group].ravel()])
    parts = components(len(peers), edges[np.isin(edges[:, 1], group)])[group]
    return [group[parts == part] for part in np.unique(parts)]
