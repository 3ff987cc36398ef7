# Ctrl-C in serial kernels.

from cpython.exc cimport PyErr_CheckSignals


cdef inline int poll(Py_ssize_t *work, Py_ssize_t steps) except -1 nogil:
    """Add to a count of inner-loop steps, and raise any pending signal every few million."""
    work[0] += steps
    if work[0] > 4_000_000:
        work[0] = 0
        with gil:
            PyErr_CheckSignals()
    return 0
