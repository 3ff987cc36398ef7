"""NBC and C-NBC as docs/nbc.md defines them, on plain lists and sets."""

from fractions import Fraction
from itertools import combinations

import numpy as np


class Density:
    """Sites in site order, their neighbourhoods, and NBC's clusters."""

    def __init__(self, lengths, site_of_row, k, seed_order="density"):
        """``lengths`` holds the d² between sites, with infinity where none is stored."""
        self.lengths, self.site_of_row = lengths, list(site_of_row)
        self.sites = range(len(lengths))
        self.weight = [self.site_of_row.count(s) for s in self.sites]
        self.radius, self.near = [], []
        for s in self.sites:
            to_rows = sorted(d for d in lengths[s, self.site_of_row] if d < np.inf)
            self.radius.append(to_rows[: k + 1][-1])
            self.near.append(
                {t for t in self.sites if lengths[s, t] <= self.radius[s] * (1 + 1e-9)}
            )
        self.ndf = []
        for s in self.sites:
            forward = self.count(self.near[s]) - 1
            reverse = self.count(t for t in self.sites if s in self.near[t]) - 1
            self.ndf.append(Fraction(reverse, forward) if forward else 0)
        self.dense = {s for s in self.sites if self.ndf[s] >= 1}
        key = self.site_of_row.index if seed_order == "input" else lambda s: (-self.ndf[s], s)
        self.seeds = sorted(self.dense, key=key)

    @classmethod
    def of_features(cls, X, k, seed_order="density"):
        rows = [tuple(row) for row in np.asarray(X, dtype=float).tolist()]
        sites = sorted(set(rows))
        lengths = squared_distances(sites, sites)
        return cls(lengths, [sites.index(row) for row in rows], k, seed_order)

    def count(self, sites):
        return sum(self.weight[s] for s in sites)

    def expand(self):
        """The seed of each site that NBC clusters."""
        seed_of = {}
        for seed in self.seeds:
            waiting = [seed]
            while waiting:
                s = waiting.pop()
                if s not in seed_of:
                    seed_of[s] = seed
                    waiting.extend(self.near[s] if s in self.dense else [])
        return seed_of


class Sets:
    """Disjoint sets of ``("site", s)`` and ``("row", i)``, which refuse to break a cannot-link."""

    def __init__(self, density, must_link, cannot_link, constrained):
        self.cannot_link = cannot_link
        items = [("site", s) for s in density.sites] + [("row", i) for i in constrained]
        self.of = {item: frozenset([item]) for item in items}
        for i, j in must_link:
            self.join(("row", i), ("row", j))
        self.groups = {i: self.of["row", i] for i in constrained}
        for i in constrained:
            self.join(("row", i), ("site", density.site_of_row[i]))

    def join(self, a, b):
        union = self.of[a] | self.of[b]
        if any(("row", i) in union and ("row", j) in union for i, j in self.cannot_link):
            return False
        self.of.update(dict.fromkeys(union, union))
        return True


def squared_distances(A, B):
    A, B = np.asarray(A), np.asarray(B)
    return sum((A[:, None, axis] - B[None, :, axis]) ** 2 for axis in range(A.shape[1]))


def nbc(density, assign_noise=False):
    seed_of = density.expand()
    labels = [seed_of.get(s) for s in density.site_of_row]
    return _numbered(_assign_noise(density, labels, []) if assign_noise else labels)


def cnbc(density, defer, must_link=(), cannot_link=(), partial_labels=(), assign_noise=False):
    """The labels, and whether each row was deferred."""
    must_link, cannot_link = [(i, j) for i, j in must_link if i != j], list(cannot_link)
    labelled = [i for i, label in enumerate(partial_labels) if label != -1]
    for i, j in combinations(labelled, 2):
        (must_link if partial_labels[i] == partial_labels[j] else cannot_link).append((i, j))
    constrained = sorted({i for pair in must_link + cannot_link for i in pair})

    sets = Sets(density, must_link, cannot_link, constrained)
    if defer == "cluster":
        deferred = _defer_clusters(density, sets, Sets(density, must_link, [], constrained))
    else:
        deferred = _defer_neighborhoods(density, sets)

    clusters = {sets.of["site", s] for s in density.dense}
    clusters |= {sets.of["row", i] for i, _ in must_link}
    clusters |= {sets.of["row", i] for i in constrained if density.site_of_row[i] in density.dense}
    own = [sets.of.get(("row", i), sets.of["site", s]) for i, s in enumerate(density.site_of_row)]
    labels = [found if found in clusters else None for found in own]
    if assign_noise:
        labels = _assign_noise(density, labels, cannot_link)
    return _numbered(labels), [s in deferred for s in density.site_of_row]


def _defer_clusters(density, sets, unions):
    seed_of = density.expand()
    for s, seed in seed_of.items():
        unions.join(("site", s), ("site", seed))
    broken = [unions.of["row", i] for i, j in sets.cannot_link if ("row", j) in unions.of["row", i]]
    deferred = {s for s in density.sites if unions.of["site", s] in broken}
    for s in seed_of.keys() - deferred:
        assert sets.join(("site", s), ("site", seed_of[s]))
    edges = [
        (density.lengths[s, t] / density.count(density.near[s] & density.near[t]) ** 2, s, t)
        for s in deferred & density.dense
        for t in density.near[s]
        if seed_of.get(t) == seed_of[s]
    ]
    for _, s, t in sorted(edges):
        sets.join(("site", s), ("site", t))
    return deferred


def _defer_neighborhoods(density, sets):
    restricted = {row for pair in sets.cannot_link for i in pair for _, row in sets.groups[i]}
    deferred = {t for i in restricted for t in density.near[density.site_of_row[i]]}
    placed = set()

    def grow(allowed):
        while True:
            edges = [
                (density.lengths[s, t], s, t)
                for s in placed & density.dense
                for t in (density.near[s] & allowed) - placed
            ]
            for _, s, t in sorted(edges):
                if sets.join(("site", s), ("site", t)):
                    placed.add(t)
                    break
            else:
                return

    for allowed in set(density.sites) - deferred, set(density.sites):
        grow(allowed)
        for seed in density.seeds:
            if seed in allowed - placed:
                placed.add(seed)
                grow(allowed)
    return deferred


def _assign_noise(density, labels, cannot_link):
    site, result = density.site_of_row, list(labels)
    clustered = [j for j, label in enumerate(labels) if label is not None]

    def choices(i):
        found = [(density.lengths[site[i], site[j]], site[j], j) for j in clustered]
        return sorted(choice for choice in found if choice[0] < np.inf)

    noise = [i for i, label in enumerate(labels) if label is None and choices(i)]
    for i in sorted(noise, key=lambda i: choices(i)[0][0]):
        barred = {result[a + b - i] for a, b in cannot_link if i in (a, b)}
        result[i] = next((labels[j] for _, _, j in choices(i) if labels[j] not in barred), None)
    return result


def _numbered(labels):
    numbers = {None: -1}
    return [numbers.setdefault(label, len(numbers) - 1) for label in labels]
