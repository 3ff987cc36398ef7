cdef inline Py_ssize_t find_root(Py_ssize_t *parent, Py_ssize_t item) noexcept nogil:
    """The root above an item in a forest of parent links, halving the path to it."""
    while parent[item] != item:
        parent[item] = parent[parent[item]]
        item = parent[item]
    return item
