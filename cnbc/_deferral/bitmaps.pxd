cimport cython
from libc.stdint cimport uint64_t

from cnbc._graph cimport SiteGraph


cdef struct Span:  # word w of a site's bitmap, for start <= w < stop, is at base + w
    Py_ssize_t base, start, stop


@cython.final
cdef class Bitmaps:
    cdef const Py_ssize_t[::1] first_bit  # of each site's rows
    cdef Span[::1] spans
    cdef uint64_t[::1] words
    cdef int isa

    cdef Py_ssize_t shared(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil
    cdef bint is_near(self, Py_ssize_t site, Py_ssize_t other) noexcept nogil


cdef Bitmaps make_bitmaps(SiteGraph graph, const Py_ssize_t[::1] clusters)
