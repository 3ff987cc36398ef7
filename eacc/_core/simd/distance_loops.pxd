cdef extern from * nogil:
    """
    #define KERNELS "distance_loops.h"
    #include "dispatch.h"
    #define leaf_distances(isa, ...) DISPATCH(isa, leaf_distances, __VA_ARGS__)
    #define first_minimum(isa, ...) DISPATCH(isa, first_minimum, __VA_ARGS__)
    #define skip_ordinary(isa, ...) DISPATCH(isa, skip_ordinary, __VA_ARGS__)
    #define relax_tile(isa, ...) DISPATCH(isa, relax_tile, __VA_ARGS__)
    """
    double leaf_distances(
        int isa, const double *point, Py_ssize_t stride, const double *leaf,
        Py_ssize_t n_columns, const double *start, double *distances,
    )
    Py_ssize_t first_minimum(int isa, const double *values, Py_ssize_t n)
    Py_ssize_t skip_ordinary(
        int isa, const double *values, const double *theirs, Py_ssize_t n,
        double own, double largest,
    )
    void relax_tile(
        int isa, double *lengths, const double *steps, const int *hubs, Py_ssize_t n_hubs,
        const double *tile,
    )
