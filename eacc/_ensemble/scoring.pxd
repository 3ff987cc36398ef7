from libc.stdint cimport int32_t, uint64_t


cdef extern from "scoring.h" nogil:
    enum:
        LEAF

    ctypedef struct Scorer:
        int isa
        bint wide
        Py_ssize_t n_features
        const void *tiles
        const void *centres

    int lowest_bit(uint64_t bits)
    double find_nearest(
        const Scorer *scorer, Py_ssize_t leaf, const int32_t *ids, Py_ssize_t count,
        int32_t *nearest,
    )
    uint64_t differing_rows(int isa, const int32_t *a, const int32_t *b)
    uint64_t near_box(
        int isa, const double *points, Py_ssize_t count, Py_ssize_t n_features,
        const double *low, const double *high, double radius,
    )
