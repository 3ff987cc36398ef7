"""Average link on a sparse graph, by nearest-neighbour chains."""

import numpy as np

from eacc._core.constraints.sets cimport ConstrainedSets
from eacc._core.signals cimport poll
from eacc._hierarchy.sparse.adjacency cimport Adjacency
from eacc._hierarchy.sparse.label_term cimport LabelTerm, Partner
from eacc._hierarchy.merges cimport Merges


def average_link(Adjacency adjacency, LabelTerm labels, ConstrainedSets sets, double floor):
    """Merge while a mean similarity is above ``floor``. Returns pairs and similarities, unsorted.

    Clusters wait in a queue to start a chain, and a chain that has shrunk to its start sends that
    to the back. So a cluster with very many neighbours is not read again after each merge nearby.
    The time is a small multiple of the graph's entries, except on stars, where it is quadratic.
    """
    cdef Py_ssize_t n = adjacency.n_clusters
    cdef Merges merges = Merges(n)
    cdef Py_ssize_t[::1] queue = np.arange(n, dtype=np.intp)
    cdef unsigned char[::1] queued = np.ones(n, dtype=np.uint8)
    cdef Py_ssize_t[::1] chain = np.empty(n, dtype=np.intp)
    cdef double[::1] links = np.empty(n)  # between each cluster of the chain and the one before
    cdef unsigned char[::1] chained = np.zeros(n, dtype=np.uint8)
    cdef Py_ssize_t head = 0, tail = n, length, start, a, b, kept, work = 0
    cdef Partner best

    with nogil:
        while head < tail:
            start = queue[head % n]
            head += 1
            queued[start] = False
            if adjacency.sizes[start] == 0:
                continue
            chain[0], links[0], length = start, floor, 1
            while True:
                a = chain[length - 1]
                best = Partner(-1, links[length - 1])
                poll(&work, find_nearest(adjacency, labels, sets, a, &best))
                chained[a] = True
                if best.cluster >= 0 and not chained[best.cluster]:  # only rounding leads back
                    chain[length], links[length] = best.cluster, best.similarity
                    length += 1
                    continue
                if length == 1:
                    break  # no merge of others can bring a partner above the floor
                length -= 2
                b = chain[length]
                chained[a] = chained[b] = False
                merges.add(a, b, links[length + 1])
                sets.try_join(a, b)
                kept = adjacency.merge(a, b)
                labels.merge(kept, a + b - kept)
                tail = enqueue(&queue[0], &queued[0], n, tail, kept)
                if length == 1:
                    tail = enqueue(&queue[0], &queued[0], n, tail, start)
                if length <= 1:
                    break
            chained[start] = False
    return merges.arrays()


cdef inline Py_ssize_t enqueue(
    Py_ssize_t *queue, unsigned char *queued, Py_ssize_t n, Py_ssize_t tail, Py_ssize_t cluster
) noexcept nogil:
    if queued[cluster]:
        return tail
    queue[tail % n], queued[cluster] = cluster, True
    return tail + 1


cdef Py_ssize_t find_nearest(
    Adjacency adjacency, LabelTerm labels, ConstrainedSets sets, Py_ssize_t cluster, Partner *best
) except -1 nogil:
    """Replace ``best`` with the most similar cluster, if that beats it. Returns the steps taken."""
    cdef double total, similarity, size = adjacency.sizes[cluster]
    cdef bint labelled = labels.labelled[cluster] > 0
    cdef Py_ssize_t k, other
    adjacency.gather(cluster)
    labels.set_focus(cluster)
    for k in range(adjacency.n_neighbours):
        other, total = adjacency.neighbours[k], adjacency.sums[k]
        if labelled:
            total += labels.with_focus(other)
        similarity = total / (size * adjacency.sizes[other])
        if similarity > best.similarity and sets.may_join(cluster, other):
            best[0] = Partner(other, similarity)
    return 10 + adjacency.n_steps + labels.search(best)
