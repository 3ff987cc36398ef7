cimport cython
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from eacc._core.structures.sort cimport Entry
from eacc._neighbors.lengths cimport squared_distance, squared_distances
from eacc._neighbors.points cimport Points


@cython.final
cdef class SiteGraph:
    cdef const int64_t[::1] offsets      # N[s] is members[offsets[s]:offsets[s + 1]], in any order
    cdef const int32_t[::1] members
    cdef const int32_t[::1] weights      # rows at each site
    cdef const Py_ssize_t[::1] rank      # of each site in site order, which breaks ties
    cdef const unsigned char[::1] is_dense
    cdef Points sites                    # if there are features
    cdef const double[:, ::1] points     # their coordinates, if they are `plain`
    cdef const double[::1] lengths       # or else the d² of each edge
    cdef bint has_features, plain
    cdef Py_ssize_t n_sites
    cdef readonly object ndf, dense

    cdef inline const int32_t *near(self, Py_ssize_t site) noexcept nogil:
        return &self.members[self.offsets[site]]

    cdef inline Py_ssize_t size(self, Py_ssize_t site) noexcept nogil:
        return self.offsets[site + 1] - self.offsets[site]

    cdef inline double length(self, Py_ssize_t site, Py_ssize_t i) noexcept nogil:
        """The d² to ``near(site)[i]``."""
        if not self.has_features:
            return self.lengths[self.offsets[site] + i]
        return self.between(site, self.near(site)[i])

    cdef inline double between(self, Py_ssize_t site, int32_t other) noexcept nogil:
        """The d² between any two sites that have features."""
        cdef double length
        if self.plain:
            return squared_distance(&self.points[site, 0], &self.points[other, 0], self.sites.d)
        self.sites.measure(site, self.sites, &other, 1, &length)
        return length

    cdef inline void measure(self, Py_ssize_t site, double *lengths) noexcept nogil:
        """Write all of a site's lengths, faster than one by one, in room from `new_lengths`."""
        if self.plain:
            squared_distances(
                &self.points[site, 0], &self.points[0, 0], self.points.shape[1],
                self.near(site), self.size(site), lengths,
            )
        elif self.has_features:
            self.sites.measure(site, self.sites, self.near(site), self.size(site), lengths)
        else:
            memcpy(lengths, &self.lengths[self.offsets[site]], self.size(site) * sizeof(double))

    cdef inline int64_t tie_breaker(self, Entry edge) noexcept nogil:
        """The place of an edge among those with its key: by its first site, then its second."""
        return <int64_t>self.rank[edge.first] << 32 | self.rank[edge.second]

    cdef inline bint precedes(self, Entry a, Entry b) noexcept nogil:
        if a.key == b.key:
            return self.tie_breaker(a) < self.tie_breaker(b)
        return a.key < b.key

    cdef double[::1] new_lengths(self)
    cdef int sort_edges(self, Entry[::1] edges) except -1
    cdef tuple _count_neighbors(self)
