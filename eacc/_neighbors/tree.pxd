cimport cython

from eacc._neighbors.points cimport DensePoints

cdef enum:
    LEAF = 16  # points in every leaf but the last


# A subtree holds the points start:stop. Nodes are numbered in preorder, so none needs a pointer.
cdef struct Node:
    Py_ssize_t number
    Py_ssize_t start
    Py_ssize_t stop


cdef inline bint is_leaf(Node node) noexcept nogil:
    return node.stop - node.start <= LEAF


cdef inline Py_ssize_t _left_leaves(Node node) noexcept nogil:
    return (node.stop - node.start + LEAF - 1) // LEAF // 2


cdef inline Node left_child(Node node) noexcept nogil:
    return Node(node.number + 1, node.start, node.start + LEAF * _left_leaves(node))


cdef inline Node right_child(Node node) noexcept nogil:
    cdef Py_ssize_t leaves = _left_leaves(node)
    return Node(node.number + 2 * leaves, node.start + LEAF * leaves, node.stop)


@cython.final
cdef class Tree(DensePoints):
    cdef readonly object order           # the given position of each point
    cdef double[:, ::1] table            # a view of `values`
    cdef double[:, :, ::1] boxes         # of each node: its lowest and its highest corner
    cdef Node root

    cdef int _fill(
        self, Node node, const double *given, const Py_ssize_t *order, Py_ssize_t *work
    ) except -1 nogil
