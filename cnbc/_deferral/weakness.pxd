cimport cython
from libc.stdint cimport int32_t, uint32_t, uint64_t

from cnbc._deferral.bitmaps cimport Bitmaps
from cnbc._graph cimport SiteGraph
from eacc._core.constraints.sets cimport ConstrainedSets
from eacc._core.structures.sort cimport Entry


@cython.final
cdef class Lister:
    cdef SiteGraph graph
    cdef const Py_ssize_t[::1] cluster_of, sources
    cdef Py_ssize_t room       # the edges of all the sources
    cdef ConstrainedSets sets
    cdef double ceiling
    cdef double[::1] reach     # of each site that is done: its longest d², or else -1
    cdef double[::1] lengths   # of the current site's edges
    # The rows at each site near the current one, or else 0. Its own entry also has the flag, so a
    # sum over another neighbourhood tells both the shared rows and whether the edge has a mirror.
    cdef uint32_t[::1] inside
    cdef Bitmaps bitmaps       # which take the place of `inside`, unless they are None
    cdef Py_ssize_t work

    cdef double low_weakness(self)
    cdef Entry[::1] edges(self, ConstrainedSets sets, double ceiling)
    cdef inline Py_ssize_t _add(self, Py_ssize_t site, Entry *edges) except -1 nogil
    cdef inline double _most_shared(self, Py_ssize_t site) noexcept nogil
    cdef inline void _enter(self, Py_ssize_t site) noexcept nogil
    cdef inline uint64_t _select(
        self, Py_ssize_t site, const int32_t *near, Py_ssize_t start, Py_ssize_t stop
    ) noexcept nogil
    cdef inline Entry _weigh(self, Py_ssize_t site, Py_ssize_t other, double length) noexcept nogil
