from libc.stdint cimport int32_t, uint8_t

from eacc._ensemble.kmeans.scoring cimport Scorer


cdef class Lloyd:
    cdef Scorer scorer
    cdef readonly object leaves
    cdef object stop
    cdef Py_ssize_t n_rows, n_leaves, n_features, k, work
    cdef const double[:, ::1] masses
    cdef double least_weight

    cdef int32_t[::1] all_centres   # 0, 1, 2, ...
    cdef double[:, ::1] centres     # rounded to the precision of the tiles
    cdef float[:, ::1] narrow       # the same as floats
    cdef double[::1] halves         # of their squared lengths
    cdef double[:, ::1] sums        # of the masses of each centre's rows
    cdef double[::1] drift          # how far each centre moved after the last pass
    cdef uint8_t[::1] changed       # whether each centre gained or lost a row in this pass

    cdef int32_t[:, ::1] labels     # [leaf, row]
    cdef int32_t[:, ::1] owners     # the distinct labels in each leaf
    cdef int32_t[::1] n_owners

    cdef int assign(self, bint first) except -1 nogil
    cdef void relabel(self, Py_ssize_t leaf, const int32_t *nearest, bint first) noexcept nogil
    cdef int spend(self, Py_ssize_t steps) except -1 nogil

    cdef void _start(self, const Py_ssize_t *starts) noexcept nogil
    cdef void _guess_owners(self, Py_ssize_t leaf, Py_ssize_t start) noexcept nogil
    cdef double _place(self, Py_ssize_t centre, const double *mass) noexcept nogil
    cdef bint _move_centres(self) noexcept nogil
