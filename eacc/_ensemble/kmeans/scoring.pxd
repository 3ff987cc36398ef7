from libc.stdint cimport int32_t, uint64_t


cdef extern from "scoring.h" nogil:
    enum:
        LEAF

    ctypedef struct Scorer:
        int isa
        bint wide
        Py_ssize_t n_features, stride
        const void *tiles
        const void *centres
        const double *drift
        void *bests
        const void *row_halves
        const double *centre_halves

    uint64_t differing_rows(int isa, const int32_t *a, const int32_t *b)
    int list_distinct(int isa, const int32_t *labels, int32_t *distinct)
    void tabulate(const Scorer *scorer, const int32_t *ids, Py_ssize_t count, void *table)

    Py_ssize_t keep_near_box(
        const Scorer *scorer, const void *table, Py_ssize_t count, const void *box, double radius,
        void *nearby,
    )
    double find_nearest(
        const Scorer *scorer, Py_ssize_t leaf, const void *table, Py_ssize_t count,
        int32_t *nearest,
    )

    void distances_to_ball(
        const Scorer *scorer, const void *table, Py_ssize_t count, const void *middle,
        double radius, double scale, void *out,
    )
    Py_ssize_t use_up_slack(
        const Scorer *scorer, void *slack, const void *drift, double growth, Py_ssize_t k,
        int32_t *spent,
    )
    void challenge(
        const Scorer *scorer, Py_ssize_t leaf, const int32_t *ids, Py_ssize_t count,
        int32_t *nearest, void *margins,
    )
    double restart(
        const Scorer *scorer, Py_ssize_t leaf, const int32_t *ids, Py_ssize_t count,
        int32_t *nearest, void *scratch,
    )
