cdef inline Py_ssize_t row_base(Py_ssize_t n, Py_ssize_t i) noexcept nogil:
    """The distance between ``i < j`` is at ``row_base(n, i) + j`` of SciPy's condensed vector."""
    return i * (2 * n - i - 3) // 2 - 1


cdef inline Py_ssize_t position(Py_ssize_t n, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    return row_base(n, min(i, j)) + max(i, j)
