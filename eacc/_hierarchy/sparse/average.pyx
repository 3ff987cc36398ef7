"""Average link on a sparse graph, by nearest-neighbour chains."""

import numpy as np

from eacc._core.memory import require_memory
from eacc._hierarchy.sparse.stars import merge_best_first

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from eacc._core.constraints.sets cimport ConstrainedSets
from eacc._core.signals cimport poll
from eacc._hierarchy.merges cimport Merges
from eacc._hierarchy.sparse.adjacency cimport Adjacency
from eacc._hierarchy.sparse.label_term cimport LabelTerm, Partner

# Chains read each entry about three times. Far more than that is the sign of a star.
STEPS_PER_ENTRY, SPARE_STEPS = 16, 3_000_000
HUB_STEPS = 256  # to read a cluster that then counts as a hub


def average_link(Adjacency adjacency, LabelTerm labels, ConstrainedSets sets, double floor):
    """Merge while a mean similarity is above ``floor``. Returns pairs and similarities, unsorted.

    A hub is read again for each neighbour that it takes, which is quadratic. So once the chains
    pass a budget they keep away from hubs, and `merge_best_first` finishes. That needs the label
    term as explicit edges; while there are too many, the chains go on.
    """
    cdef Chains chains = Chains(adjacency, labels, sets)
    n_entries = len(adjacency.graph.values) + adjacency.parts.shape[0]
    budget = STEPS_PER_ENTRY * n_entries + SPARE_STEPS if floor >= 0 else INFINITY
    limit = 2 * n_entries + 1_000_000
    while not chains.run(floor, budget):
        if (labelled := labels.pairs(limit)) and (adjacent := adjacency.remaining(sets, limit)):
            pairs, sums = map(np.concatenate, zip(adjacent, labelled))
            require_memory(160 * len(sums), "Average link around a hub", "Use single link.")
            merge_best_first(adjacency, pairs, sums, sets, floor, chains.merges)
            break
        budget *= 2
    return chains.merges.arrays()


@cython.final
cdef class Chains:
    """Clusters wait in a queue to start a chain, and a chain that has shrunk to its start sends
    that to the back. So a large cluster is not read again after each merge nearby.
    """

    cdef Adjacency adjacency
    cdef LabelTerm labels
    cdef ConstrainedSets sets
    cdef Merges merges
    cdef Py_ssize_t n, tail, hub_steps, work
    cdef double budget
    cdef Py_ssize_t[::1] queue, chain
    cdef double[::1] links  # between each cluster of the chain and the one before
    cdef unsigned char[::1] queued, chained
    cdef unsigned char[::1] postponed  # hubs, and the clusters whose chains lead to one

    def __init__(self, Adjacency adjacency, LabelTerm labels, ConstrainedSets sets):
        self.adjacency, self.labels, self.sets = adjacency, labels, sets
        self.n, self.hub_steps = adjacency.n_clusters, HUB_STEPS
        self.merges = Merges(self.n)
        self.chain, self.links = np.empty(self.n, dtype=np.intp), np.empty(self.n)

    cdef bint run(self, double floor, double budget) except -1:
        """Returns whether no merge was postponed."""
        cdef Py_ssize_t start, head = 0
        self.queue, self.tail, self.budget = np.arange(self.n, dtype=np.intp), self.n, budget
        self.queued = np.ones(self.n, dtype=np.uint8)
        self.chained, self.postponed = np.zeros((2, self.n), dtype=np.uint8)
        with nogil:
            while head < self.tail:
                start = self.queue[head % self.n]
                head += 1
                self.queued[start] = False
                if self.adjacency.sizes[start] and not self.postponed[start]:
                    self.follow(start, floor)
                    self.chained[start] = False
        return not np.any(self.postponed)

    cdef int follow(self, Py_ssize_t start, double floor) except -1 nogil:
        """Follow nearest neighbours, and merge those that are each other's."""
        cdef Py_ssize_t length = 1, a, b, kept
        cdef Partner best
        self.chain[0], self.links[0] = start, floor
        while True:
            a = self.chain[length - 1]
            best = Partner(-1, self.links[length - 1])
            self.find_nearest(a, &best)
            self.chained[a] = True
            if self.budget < 0 and (
                self.adjacency.n_steps > self.hub_steps
                or (best.cluster >= 0 and self.postponed[best.cluster])
            ):
                for b in range(length):
                    self.postponed[self.chain[b]] = True
                return 0
            if best.cluster >= 0 and not self.chained[best.cluster]:  # only rounding leads back
                self.chain[length], self.links[length] = best.cluster, best.similarity
                length += 1
                continue
            if length == 1:
                return 0  # no merge of others can bring a partner above the floor
            length -= 2
            b = self.chain[length]
            self.chained[a] = self.chained[b] = False
            self.merges.add(a, b, self.links[length + 1])
            self.sets.try_join(a, b)
            kept = self.adjacency.merge(a, b)
            self.labels.merge(kept, a + b - kept)
            self.enqueue(kept)
            if length == 1:
                self.enqueue(start)
            if length <= 1:
                return 0

    cdef inline void enqueue(self, Py_ssize_t cluster) noexcept nogil:
        if not self.queued[cluster]:
            self.queue[self.tail % self.n], self.queued[cluster] = cluster, True
            self.tail += 1

    cdef int find_nearest(self, Py_ssize_t cluster, Partner *best) except -1 nogil:
        """Replace ``best`` with the most similar cluster, if that beats it."""
        cdef const double *sizes = &self.adjacency.sizes[0]
        cdef const double *sums = &self.adjacency.sums[0]
        cdef const int32_t *neighbours = &self.adjacency.neighbours[0]
        cdef double total, similarity, size = sizes[cluster]
        cdef bint labelled = self.labels.labelled[cluster] > 0
        cdef Py_ssize_t k, other
        self.adjacency.gather(cluster)
        self.labels.set_focus(cluster)
        for k in range(self.adjacency.n_neighbours):
            other, total = neighbours[k], sums[k]
            if labelled:
                total += self.labels.with_focus(other)
            similarity = total / (size * sizes[other])
            if similarity > best.similarity and self.sets.may_join(cluster, other):
                best[0] = Partner(other, similarity)
        self.budget -= self.adjacency.n_steps
        return poll(&self.work, 10 + self.adjacency.n_steps + self.labels.search(best))
