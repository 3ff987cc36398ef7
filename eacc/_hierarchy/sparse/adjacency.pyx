"""Summed similarities between clusters of a sparse graph, as the clusters merge.

A merge only concatenates. A cluster's sums are added up when they are asked for, from its rows
of the graph and from *summaries* of earlier answers. An answer is kept as a summary only when it
is much shorter than the rows behind it, so the graph is never copied.

Summaries come and go in their millions, so unlike other scratch space they are not NumPy's: they
come from ``malloc``, and `Adjacency` frees them, also after an error or Ctrl-C.
"""

import numpy as np

from eacc._core.arrays import enlarged

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport calloc, free, malloc

from eacc._core.constraints.sets cimport ConstrainedSets
from eacc._core.signals cimport poll
from eacc._core.structures.rings cimport splice
from eacc._evidence.graph cimport Graph, Row, value_at

cdef enum:
    SHRINKAGE = 3  # entries of the graph that one entry of a summary must replace


@cython.final
cdef class Adjacency:
    """The clusters that `Parts` make of a graph of similarities between single rows.

    ``extra`` is a symmetric `Graph` over the clusters, whose entries add to their sums.
    """

    def __init__(self, Graph graph, parts, Graph extra):
        cdef Py_ssize_t part, cluster, k
        cdef Row row
        n_parts = len(parts.nodes)
        self.graph, self.starts, self.nodes = graph, parts.starts, parts.nodes
        self.parts = np.rec.fromarrays([parts.clusters, parts.sizes], formats="i4,f8", aligned=True)
        self.sizes = np.bincount(parts.clusters, parts.sizes)
        self.summaries = <Summary **>calloc(extra.size, sizeof(Summary *))
        if not self.summaries:
            raise MemoryError("No memory is left for average link.")
        self.n_clusters = extra.size
        self.neighbours = np.empty(self.n_clusters + 1, dtype=np.int32)
        self.sums = np.empty(self.n_clusters)
        self.totals = np.zeros(self.n_clusters, dtype="f8,i8")

        self.member = np.full(self.n_clusters, -1, dtype=np.int32)
        self.next_member = np.arange(n_parts, dtype=np.int32)
        for part in range(n_parts):
            splice(&self.member[self.parts[part].cluster], part, &self.next_member[0])
        self.unread, self.next_unread = np.array(self.member), np.array(self.next_member)

        for cluster in range(self.n_clusters):
            row = extra.row(cluster)
            self.n_neighbours = row.length
            for k in range(row.length):
                self.neighbours[k], self.sums[k] = row.columns[k], value_at(row, k)
            self._summarise(cluster)

    def __dealloc__(self):
        for cluster in range(self.n_clusters):
            self._forget(cluster)
        free(self.summaries)

    def remaining(self, ConstrainedSets sets, double limit=INFINITY):
        """The adjacent clusters that may still merge, and their sums; None if over the limit."""
        cdef Py_ssize_t cluster, k, n = 0, work = 0
        cdef Py_ssize_t[::1] ends = np.empty(0, dtype=np.intp)
        cdef double[::1] sums = np.empty(0)
        for cluster in range(self.n_clusters):
            if not self.sizes[cluster]:
                continue
            self.gather(cluster)
            if n + self.n_neighbours > sums.shape[0]:
                if n > limit:
                    return None
                sums = enlarged(sums.base, 2 * (n + self.n_neighbours))
                ends = enlarged(ends.base, 2 * sums.shape[0])
            for k in range(self.n_neighbours):
                if cluster < self.neighbours[k] and sets.may_join(cluster, self.neighbours[k]):
                    ends[2 * n], ends[2 * n + 1] = cluster, self.neighbours[k]
                    sums[n] = self.sums[k]
                    n += 1
            poll(&work, 10 + self.n_steps)
        return ends.base[: 2 * n].reshape(-1, 2), sums.base[:n]

    cdef int gather(self, Py_ssize_t cluster) except -1 nogil:
        """Fill ``neighbours`` and ``sums``. A sum that has cancelled to 0 is listed too."""
        cdef Py_ssize_t k, from_summaries, from_graph = 0, part = self.unread[cluster]
        cdef Total *total
        self.visit += 1
        self.n_neighbours = 0
        self.totals[cluster].visit = self.visit  # so that it is not listed
        if self.n_clusters == 1:
            return 0
        from_summaries = self._read_summaries(cluster)
        while part >= 0:
            from_graph += self._read_graph(part)
            part = self.next_unread[part]
            if part == self.unread[cluster]:
                break
        self.totals[cluster].sum = 0
        for k in range(self.n_neighbours):
            total = &self.totals[self.neighbours[k]]
            self.sums[k], total.sum = total.sum, 0

        self.n_steps = from_summaries + from_graph
        if self.n_neighbours < from_summaries + from_graph // SHRINKAGE:
            self._forget(cluster)
            self.unread[cluster] = -1
            self._summarise(cluster)
        return 0

    cdef Py_ssize_t merge(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        """Merge two clusters, and return the one whose number lives on."""
        cdef Py_ssize_t part
        cdef Summary **tail
        if self.sizes[a] < self.sizes[b]:
            a, b = b, a
        self.sizes[a] += self.sizes[b]
        self.sizes[b] = 0
        part = self.member[b]
        while self.parts[part].cluster == b:
            self.parts[part].cluster = a
            part = self.next_member[part]
        splice(&self.member[a], self.member[b], &self.next_member[0])
        splice(&self.unread[a], self.unread[b], &self.next_unread[0])

        tail = &self.summaries[b]
        while tail[0]:
            tail = &tail[0].next
        tail[0] = self.summaries[a]
        self.summaries[a], self.summaries[b] = self.summaries[b], NULL
        return a

    cdef Py_ssize_t _read_graph(self, Py_ssize_t part) noexcept nogil:
        """Add up one part's row of the graph, and return the number of terms."""
        cdef Row row = self.graph.row(self.nodes[part])
        cdef const Py_ssize_t *starts = &self.starts[0]
        cdef const Part *parts = &self.parts[0]
        cdef Total *totals = &self.totals[0]
        cdef int32_t *end = &self.neighbours[self.n_neighbours]
        cdef int64_t visit = self.visit
        cdef Py_ssize_t k, other, n_terms = 0
        cdef double value, size = parts[part].size
        for k in range(row.length):
            value = value_at(row, k) * size
            if value == 0:
                continue
            for other in range(starts[row.columns[k]], starts[row.columns[k] + 1]):
                end = add(totals, parts[other].cluster, value * parts[other].size, visit, end)
                n_terms += 1
        self.n_neighbours = end - &self.neighbours[0]
        return n_terms

    cdef Py_ssize_t _read_summaries(self, Py_ssize_t cluster) noexcept nogil:
        """Add up a cluster's summaries, and return the number of terms."""
        cdef Summary *summary = self.summaries[cluster]
        cdef const Part *parts = &self.parts[0]
        cdef Total *totals = &self.totals[0]
        cdef int32_t *end = &self.neighbours[self.n_neighbours]
        cdef int64_t visit = self.visit
        cdef Py_ssize_t k, n_terms = 0
        while summary:
            for k in range(summary.length):
                end = add(
                    totals, parts[parts_of(summary)[k]].cluster, sums_of(summary)[k], visit, end
                )
            n_terms += summary.length
            summary = summary.next
        self.n_neighbours = end - &self.neighbours[0]
        return n_terms

    cdef int _summarise(self, Py_ssize_t cluster) except -1 nogil:
        """Keep ``neighbours`` and ``sums``. A part names each cluster, and follows its merges."""
        cdef Py_ssize_t k, length = self.n_neighbours
        cdef Summary *summary
        if length == 0:
            return 0
        summary = <Summary *>malloc(sizeof(Summary) + length * (sizeof(double) + sizeof(int32_t)))
        if not summary:
            with gil:
                raise MemoryError("No memory is left for average link. Use fewer rows.")
        summary[0] = Summary(NULL, length)
        for k in range(length):
            sums_of(summary)[k] = self.sums[k]
            parts_of(summary)[k] = self.member[self.neighbours[k]]
        self.summaries[cluster] = summary
        return 0

    cdef void _forget(self, Py_ssize_t cluster) noexcept nogil:
        cdef Summary *summary
        while self.summaries[cluster]:
            summary = self.summaries[cluster]
            self.summaries[cluster] = summary.next
            free(summary)


cdef inline int32_t *add(
    Total *totals, int32_t cluster, double value, int64_t visit, int32_t *end
) noexcept nogil:
    """Add to a cluster's total, and move the end of the list past it if it is new."""
    end[0] = cluster
    end += totals[cluster].visit != visit
    totals[cluster].visit = visit
    totals[cluster].sum += value
    return end


cdef inline double *sums_of(Summary *summary) noexcept nogil:
    return <double *>(summary + 1)


cdef inline int32_t *parts_of(Summary *summary) noexcept nogil:
    return <int32_t *>(sums_of(summary) + summary.length)
