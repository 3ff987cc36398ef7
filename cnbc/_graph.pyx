"""The neighbour graph of the sites, their density, and NBC's expansion of clusters."""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, int64_t, uint64_t

from eacc._core.signals cimport poll
from eacc._core.simd.isa cimport prefetch
from eacc._core.structures.sort cimport Entry, new_entries, sort_entries
from eacc._neighbors.points cimport DensePoints, Points

cdef enum:
    UNPLACED = -1


@cython.final
cdef class SiteGraph:
    """Each site's neighbourhood, itself included, with its ``ndf`` and whether it is ``dense``.

    ``geometry`` is the sites' `Points`, or a vector with the d² of each edge.
    """

    def __init__(self, offsets, members, weights, rank, geometry):
        self.offsets, self.members, self.weights, self.rank = offsets, members, weights, rank
        self.n_sites = len(weights)
        self.has_features = isinstance(geometry, Points)
        self.plain = isinstance(geometry, DensePoints) and geometry.plain
        if self.has_features:
            self.sites, self.points = geometry, geometry.values if self.plain else None
        else:
            self.lengths = geometry
        forward, reverse = self._count_neighbors()
        connected = forward > 0  # only a sparse matrix can leave a row without neighbours
        self.ndf = np.divide(reverse, forward, out=np.zeros(self.n_sites), where=connected)
        self.dense = connected & (reverse >= forward)
        self.is_dense = self.dense.view(np.uint8)

    def expand(self, const Py_ssize_t[::1] seeds, blocked=None):
        """Run NBC on the sites that are not blocked. Return each site's seed, or -1."""
        cdef Py_ssize_t i, edge, site, neighbor, head, tail, work = 0
        cdef const int32_t *members = &self.members[0]
        cdef Py_ssize_t[::1] seed_of = np.full(self.n_sites, UNPLACED, dtype=np.intp)
        cdef int32_t[::1] queue = np.empty(self.n_sites + 1, dtype=np.int32)
        cdef unsigned char[::1] taken = np.zeros(self.n_sites, dtype=np.uint8)
        if blocked is not None:
            taken = blocked.astype(np.uint8)
        with nogil:
            for i in range(seeds.shape[0]):
                if taken[seeds[i]]:
                    continue
                queue[0], head, tail = seeds[i], 0, 1
                taken[seeds[i]], seed_of[seeds[i]] = True, seeds[i]
                while head < tail:
                    site = queue[head]
                    head += 1
                    for edge in range(self.offsets[site], self.offsets[site + 1]):
                        neighbor = members[edge]
                        if not taken[neighbor]:
                            taken[neighbor], seed_of[neighbor] = True, seeds[i]
                            queue[tail] = neighbor
                            tail += self.is_dense[neighbor]
                            prefetch(members + self.offsets[neighbor])
                    poll(&work, self.offsets[site + 1] - self.offsets[site])
        return np.asarray(seed_of)

    def around(self, const Py_ssize_t[::1] sites):
        """A mask of the union of these sites' neighbourhoods."""
        cdef Py_ssize_t i, edge, work = 0
        cdef unsigned char[::1] inside = np.zeros(self.n_sites, dtype=np.uint8)
        for i in range(sites.shape[0]):
            for edge in range(self.offsets[sites[i]], self.offsets[sites[i] + 1]):
                inside[self.members[edge]] = True
            poll(&work, self.offsets[sites[i] + 1] - self.offsets[sites[i]])
        return np.asarray(inside).view(bool)

    def radii(self, const Py_ssize_t[::1] sites):
        """The largest d² in the neighbourhood of each of these sites."""
        cdef Py_ssize_t i, j, work = 0
        cdef double[::1] lengths = self.new_lengths(), radii = np.zeros(sites.shape[0])
        for i in range(sites.shape[0]):
            self.measure(sites[i], &lengths[0])
            for j in range(self.size(sites[i])):
                radii[i] = max(radii[i], lengths[j])
            poll(&work, (16 + self.sites.n_keys if self.has_features else 16) * self.size(sites[i]))
        return np.asarray(radii)

    def nearest(self, Points queries, const int64_t[::1] offsets, const int32_t[::1] sites):
        """For each query the nearest of its candidate sites, earliest in a tie, and its d²."""
        cdef Py_ssize_t query, i, site, n = queries.n, work = 0
        cdef Py_ssize_t[::1] best = np.empty(n, dtype=np.intp)
        cdef double[::1] lengths = np.full(n, np.inf)
        cdef double length
        for query in range(n):
            for i in range(offsets[query], offsets[query + 1]):
                site = sites[i]
                queries.measure(query, self.sites, &sites[i], 1, &length)
                if length < lengths[query] or (
                    length == lengths[query] and self.rank[site] < self.rank[best[query]]
                ):
                    best[query], lengths[query] = site, length
                poll(&work, queries.n_keys)
        return np.asarray(best), np.asarray(lengths)

    cdef double[::1] new_lengths(self):
        """Room for the d² of any one neighbourhood."""
        return np.empty(self.n_sites)

    cdef int sort_edges(self, Entry[::1] edges) except -1:
        """Put edges in the order of `precedes`."""
        cdef Py_ssize_t i, stop, start = 0, n = edges.shape[0], work = 0
        cdef Entry[::1] spare = new_entries(n)
        cdef uint64_t key
        with nogil:
            if n:
                sort_entries(&edges[0], &spare[0], n, &work)
            while start < n:
                key, stop = edges[start].key, start + 1
                while stop < n and edges[stop].key == key:
                    stop += 1
                if stop - start > 1:
                    for i in range(start, stop):
                        edges[i].key = self.tie_breaker(edges[i])
                    sort_entries(&edges[start], &spare[0], stop - start, &work)
                    for i in range(start, stop):
                        edges[i].key = key
                start = stop
        return 0

    cdef tuple _count_neighbors(self):
        """For one row of each site, the sizes of its k⁺NN and of its reverse k⁺NN."""
        cdef Py_ssize_t site, edge, work = 0
        cdef int32_t rows, weight
        cdef const int32_t *members = &self.members[0]
        cdef const int32_t *weights = &self.weights[0]
        cdef int32_t[::1] forward = np.empty(self.n_sites, dtype=np.int32)
        cdef int32_t[::1] reverse = np.full(self.n_sites, -1, dtype=np.int32)
        with nogil:
            for site in range(self.n_sites):
                rows, weight = -1, weights[site]
                for edge in range(self.offsets[site], self.offsets[site + 1]):
                    rows += weights[members[edge]]
                    reverse[members[edge]] += weight
                forward[site] = rows
                poll(&work, self.offsets[site + 1] - self.offsets[site])
        return forward.base, reverse.base
