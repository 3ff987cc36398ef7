"""``assign_noise``: giving noise rows the nearest cluster that they may join."""

import numpy as np

from cnbc._links import Links
from cnbc._noise.search import NearestCluster
from cnbc._sites import Sites
from eacc._core.structures.sort import stable_order
from eacc._core.types import Indices


def assign_noise(sites: Sites, labels: Indices, links: Links | None) -> Indices:
    """Relabel the noise in a clustering numbered from 0. Only rows clustered before attract."""
    noise = labels < 0
    if noise.all() or not noise.any():
        return labels
    nearest = NearestCluster(sites.graph, sites.beyond, sites.of_row, labels)
    noisy = np.zeros(len(sites), dtype=bool)
    noisy[sites.of_row[noise]] = True
    clusters, lengths = np.empty(len(sites), dtype=np.intp), np.empty(len(sites))
    clusters[noisy], lengths[noisy] = nearest.find(np.flatnonzero(noisy))
    assigned = np.where(noise, clusters[sites.of_row], labels)
    if links is None:
        return assigned

    # A constrained noise row is a group of one. Where it goes can bar later ones from a cluster.
    n_clusters = labels.max() + 1
    sets, items, waiting = links.sets_after(n_clusters), n_clusters + links.group, noise[links.rows]
    sets.join_pairs(np.column_stack([items, labels[links.rows]])[~waiting])
    rows, items = links.rows[waiting], items[waiting]
    order = stable_order(lengths[sites.of_row[rows]])
    assigned[rows[order]] = nearest.join(sites.of_row[rows[order]], items[order], sets)
    return assigned
