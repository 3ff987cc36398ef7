"""Giving noise rows the cluster of the nearest clustered row that the constraints allow."""

import numpy as np

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport UINT64_MAX, int32_t, int64_t, uint64_t

from cnbc._graph cimport SiteGraph
from eacc._neighbors.tree cimport Node, Tree, is_leaf, left_child, right_child
from eacc._core.constraints.sets cimport ConstrainedSets
from eacc._core.signals cimport poll

cdef enum:
    NONE = -1
    SEVERAL = -2


@cython.final
cdef class NearestCluster:
    """Finds clustered rows near a site. Ties go by site order, and then to the earlier row.

    The site's own neighbourhood nearly always has the answer. Failing that, the search goes on in
    ``beyond``: the `Tree` of the sites, their `Points` if they have none, or the stored distances.
    """

    cdef SiteGraph graph
    cdef const Py_ssize_t[::1] labels
    cdef Py_ssize_t[::1] first_row, next_row  # the clustered rows of each site, as linked lists

    cdef Tree tree
    cdef Py_ssize_t[::1] only_cluster         # of each node, or NONE or SEVERAL
    cdef uint64_t[::1] common_marks           # that all clusters in a node are known to have

    cdef const double[::1] lengths
    cdef const int64_t[::1] offsets
    cdef const int32_t[::1] columns           # empty for a dense matrix

    # The current search.
    cdef ConstrainedSets sets
    cdef Py_ssize_t site, item, best_site, best_cluster, work
    cdef double best_length
    cdef double[::1] near_lengths

    def __init__(self, SiteGraph graph, beyond, const Py_ssize_t[::1] site_of_row, labels):
        cdef Py_ssize_t row, site, later
        self.graph, self.labels, self.near_lengths = graph, labels, graph.new_lengths()
        self.first_row = np.full(graph.n_sites, NONE, dtype=np.intp)
        self.next_row = np.empty(len(labels), dtype=np.intp)
        for row in reversed(range(self.labels.shape[0])):
            if self.labels[row] >= 0:
                site = site_of_row[row]
                later = self.first_row[site]
                if later != NONE and self.labels[later] == self.labels[row]:
                    later = self.next_row[later]
                self.first_row[site], self.next_row[row] = row, later
        if isinstance(beyond, Tree):
            self.tree = beyond
            self.only_cluster = np.empty(self.tree.boxes.shape[0], dtype=np.intp)
            self.common_marks = np.zeros(self.tree.boxes.shape[0], dtype=np.uint64)
            self._summarize(self.tree.root)
        elif not graph.has_features:
            self.lengths, self.offsets, self.columns = beyond

    def find(self, const Py_ssize_t[::1] sites):
        """The cluster nearest to each site, or -1, and its d²."""
        cdef Py_ssize_t i
        cdef Py_ssize_t[::1] clusters = np.empty(sites.shape[0], dtype=np.intp)
        cdef double[::1] lengths = np.empty(sites.shape[0])
        for i in range(sites.shape[0]):
            self._search(sites[i], NONE)
            clusters[i], lengths[i] = self.best_cluster, self.best_length
        return np.asarray(clusters), np.asarray(lengths)

    def join(self, const Py_ssize_t[::1] sites, const Py_ssize_t[::1] items, ConstrainedSets sets):
        """Join each item in turn to the allowed cluster nearest its site. Return those, or -1.

        The clusters are the first items of ``sets``.
        """
        cdef Py_ssize_t i
        cdef Py_ssize_t[::1] clusters = np.empty(sites.shape[0], dtype=np.intp)
        self.sets = sets
        for i in range(sites.shape[0]):
            self._search(sites[i], items[i])
            clusters[i] = self.best_cluster
            if clusters[i] != NONE:
                sets.try_join(items[i], clusters[i])
        return np.asarray(clusters)

    cdef int _search(self, Py_ssize_t site, Py_ssize_t item) except -1:
        cdef Py_ssize_t edge, start
        self.site, self.item, self.best_cluster, self.best_length = site, item, NONE, INFINITY
        self.graph.measure(site, &self.near_lengths[0])
        for edge in range(self.graph.size(site)):
            self._consider(self.graph.near(site)[edge], self.near_lengths[edge])
        if self.best_cluster != NONE:
            return 0
        if self.tree is not None:
            return self._visit(self.tree.root)
        if self.graph.has_features:
            return self._scan()
        start = self.offsets[site]
        for edge in range(start, self.offsets[site + 1]):
            self._consider(
                self.columns[edge] if self.columns.shape[0] else edge - start, self.lengths[edge]
            )
        return 0

    cdef int _scan(self) except -1:
        """Consider every clustered site, but for those that a quick bound rules out."""
        cdef Py_ssize_t site
        for site in range(self.graph.n_sites):
            if self.first_row[site] != NONE:
                if not self.graph.sites.surely_beyond(self.site, site, self.best_length):
                    self._consider(site, self.graph.between(self.site, site))
                poll(&self.work, self.graph.sites.n_keys)
        return 0

    cdef int _consider(self, Py_ssize_t site, double length) except -1:
        cdef Py_ssize_t row = self.first_row[site]
        poll(&self.work, 32)
        if length > self.best_length or (
            length == self.best_length and self.graph.rank[site] > self.graph.rank[self.best_site]
        ):
            return 0
        while row != NONE and not self._allowed(self.labels[row]):
            row = self.next_row[row]
            poll(&self.work, 8)
        if row != NONE:
            self.best_site, self.best_cluster, self.best_length = site, self.labels[row], length
        return 0

    cdef inline bint _allowed(self, Py_ssize_t cluster) noexcept:
        return self.item == NONE or self.sets.allowed(self.item, self.sets.find(cluster))

    cdef int _visit(self, Node node) except -1:
        """Search a subtree, unless it is known to hold no allowed cluster."""
        cdef Py_ssize_t site, only = self.only_cluster[node.number]
        cdef uint64_t marks = 0 if self.item == NONE else self.sets.marks[self.item]
        cdef uint64_t *common = &self.common_marks[0]
        if only == NONE:
            common[node.number] = UINT64_MAX
        if only == NONE or marks & common[node.number]:
            return 0
        if only != SEVERAL and not self._allowed(only):
            common[node.number] = self.sets.marks[self.sets.find(only)]
            return 0
        if is_leaf(node):
            for site in range(node.start, node.stop):
                self._consider(site, self.graph.between(self.site, site))
            if marks:
                common[node.number] = self._marks_in_leaf(node)
            return 0
        cdef Node near = left_child(node), far = right_child(node)
        cdef double near_gap = self._gap_to(near), far_gap = self._gap_to(far)
        if far_gap < near_gap:
            near, far, near_gap, far_gap = far, near, far_gap, near_gap
        if near_gap <= self.best_length:
            self._visit(near)
        if far_gap <= self.best_length:
            self._visit(far)
        common[node.number] = common[near.number] & common[far.number]
        return 0

    cdef uint64_t _marks_in_leaf(self, Node leaf) noexcept:
        cdef Py_ssize_t site, row
        cdef uint64_t common = UINT64_MAX
        for site in range(leaf.start, leaf.stop):
            row = self.first_row[site]
            while row != NONE:
                common &= self.sets.marks[self.sets.find(self.labels[row])]
                row = self.next_row[row]
        return common

    cdef double _gap_to(self, Node node) noexcept:
        """The d² to a node's box, which is never more than that to a site in it."""
        cdef Py_ssize_t axis
        cdef double value, gap, total = 0
        for axis in range(self.graph.points.shape[1]):
            value = self.graph.points[self.site, axis]
            gap = value - min(
                max(value, self.tree.boxes[node.number, 0, axis]),
                self.tree.boxes[node.number, 1, axis],
            )
            total += gap * gap
        return total

    cdef Py_ssize_t _summarize(self, Node node) noexcept:
        """Fill in ``only_cluster`` for a subtree, and return that of its root."""
        cdef Py_ssize_t site, row, only = NONE
        if is_leaf(node):
            for site in range(node.start, node.stop):
                row = self.first_row[site]
                if row != NONE:
                    only = _merge(only, self.labels[row] if self.next_row[row] == NONE else SEVERAL)
        else:
            only = _merge(self._summarize(left_child(node)), self._summarize(right_child(node)))
        self.only_cluster[node.number] = only
        return only


cdef inline Py_ssize_t _merge(Py_ssize_t a, Py_ssize_t b) noexcept:
    if a == NONE or a == b:
        return b
    return a if b == NONE else SEVERAL
