"""An order of the rows that keeps clusters together, found from the labels alone."""

import numpy as np
from scipy import sparse

from eacc._core.structures.union_find import components
from eacc._core.types import Array, Indices

# Partitions whose overlaps are counted. A few connect nearly all that the rest would.
_N_LINKING = 6


def order_by_overlap(labels: Array) -> Indices:
    """Sort the rows by their clusters in one partition, with overlapping clusters near each other.

    The partition is one of middling fineness, and finer ones tell which of its clusters overlap.
    """
    voting = [row for row in labels if row.max() >= 0] or [labels[0]]
    sample = [np.maximum(row, -1) for row in voting[:: max(1, len(voting) // 32)]]
    counts = np.array([np.count_nonzero(np.bincount(row + 1)[1:] > 1) for row in sample])
    by_fineness = np.argsort(counts, kind="stable")
    base, *finer = (sample[p] for p in by_fineness[len(sample) // 2 :])
    others = [*finer, *(sample[p] for p in by_fineness[: len(sample) // 2][::-1])]

    groups = base.astype(np.intp)
    alone = np.flatnonzero(groups < 0)
    groups[alone] = groups.max() + 1 + np.arange(len(alone))
    sizes = np.bincount(groups)
    key = _rank_groups(_overlaps(groups, len(sizes), others[:_N_LINKING]), sizes)[groups]

    # Within a group, sort by as many more partitions as fit in the key.
    room = 2**62 // len(sizes)
    for partition in others:
        span = int(partition.max()) + 2
        room //= span
        if room == 0:
            break
        key = key * span + (partition + 1)
    return np.argsort(key, kind="stable")


def _overlaps(groups: Indices, n_groups: int, partitions: list[Array]) -> sparse.csr_array:
    """Link the group of each row to that of one fixed row of its cluster, in each partition."""
    links = sparse.csr_array((n_groups, n_groups))
    for partition in partitions:
        hosts = np.zeros(partition.max() + 2, dtype=np.intp)
        hosts[partition] = groups
        host = hosts[partition]
        rows = np.flatnonzero((partition >= 0) & (host != groups))
        links += sparse.coo_array((np.ones(len(rows)), (groups[rows], host[rows])), links.shape)
    return links + links.T


def _rank_groups(links: sparse.csr_array, sizes: Array) -> Array:
    """Join each group to its best-linked one, round after round; rank the leaves of that tree."""
    rounds = []
    while links.nnz:
        edges = links.tocoo()
        strength = edges.data / sizes[edges.col]
        starts = links.indptr[:-1][np.diff(links.indptr) > 0]
        strongest = np.zeros(len(sizes))
        strongest[edges.row[starts]] = np.maximum.reduceat(strength, starts)
        best = np.flatnonzero(strength == strongest[edges.row])
        best = best[np.diff(edges.row[best], prepend=-1) > 0]
        parents = components(len(sizes), np.column_stack([edges.row[best], edges.col[best]]))
        rounds.append(parents)

        sizes = np.bincount(parents, sizes)
        first, second = parents[edges.row], parents[edges.col]
        across = first != second
        links = sparse.csr_array(
            (edges.data[across], (first[across], second[across])), shape=(len(sizes), len(sizes))
        )
    ranks = np.arange(len(sizes), dtype=np.int64)
    for parents in reversed(rounds):
        order = np.argsort(ranks[parents], kind="stable")
        ranks = np.empty(len(order), dtype=np.int64)
        ranks[order] = np.arange(len(order))
    return ranks
