"""Rebuilding deferred clusters from their strongest edges up, so that weak bridges give way.

The definition is Kruskal's algorithm with refusals. Sorting every edge would cost as much as
finding the neighbours, so Borůvka's rounds come first: a set without constraints is never
refused, so it is sure to follow its own first edge, and may as well do that at once.
"""

import numpy as np

from eacc._core.memory import require_memory

from libc.stdint cimport UINT64_MAX, int32_t, int64_t, uint64_t

from cnbc._graph cimport Graph
from cnbc._sort cimport Entry, new_entries, sort_entries
from eacc._core.sets cimport ConstrainedSets
from eacc._core.signals cimport poll


def join_deferred(Graph graph, ConstrainedSets sets, cluster_of, constrained):
    """Try the edges within clusters in rising order of d² / shared².

    ``cluster_of`` gives the NBC cluster of each deferred site, and -1 for the others. Sites are
    the first items of ``sets``, and ``constrained`` lists the items that hold constraints.
    """
    cdef const Py_ssize_t[::1] sites = np.flatnonzero(cluster_of >= 0)
    cdef Entry[::1] edges = _list_edges(graph, cluster_of)
    edges = _contract(graph, sets, edges, sites, constrained)
    _join_in_order(graph, sets, edges)


cdef Entry[::1] _list_edges(Graph graph, clusters):
    """The edges from deferred dense sites into their own clusters, with their keys."""
    cdef const Py_ssize_t[::1] sources = np.flatnonzero(graph.dense & (clusters >= 0))
    cdef const Py_ssize_t[::1] cluster_of = clusters
    cdef Py_ssize_t i, site, n, n_edges = 0, room = 0, work = 0
    # An edge's mirror image has the same key, and only the earlier of the two can have an effect.
    cdef double[::1] reach = np.full(graph.n_sites, -1.0)
    for i in range(sources.shape[0]):
        site = sources[i]
        room += graph.offsets[site + 1] - graph.offsets[site]
        if graph.has_features:
            reach[site] = graph.farthest(site)
        poll(&work, 16 * (graph.offsets[site + 1] - graph.offsets[site]))
    require_memory(
        2 * room * sizeof(Entry), "Splitting the deferred clusters",
        'Lower n_neighbors, or use defer="neighborhood".',
    )
    cdef Entry[::1] edges = new_entries(room)
    cdef int32_t[::1] inside = np.zeros(graph.n_sites, dtype=np.int32)
    with nogil:
        for i in range(sources.shape[0]):
            n = _edges_from(graph, sources[i], &cluster_of[0], &reach[0], &edges[n_edges])
            _divide_by_shared(graph, sources[i], &inside[0], &edges[n_edges], n, &work)
            n_edges += n
    return edges[:n_edges]


cdef union Bits:
    double value
    uint64_t key  # sorts as the value does, which is never negative


cdef inline Py_ssize_t _edges_from(
    Graph graph, Py_ssize_t site, const Py_ssize_t *cluster_of, const double *reach, Entry *edges
) noexcept nogil:
    """Write one site's edges with their d², less those whose mirror comes first. Count them."""
    cdef Py_ssize_t edge, other, n = 0
    cdef Bits length
    cdef bint mirrored
    for edge in range(graph.offsets[site], graph.offsets[site + 1]):
        other = graph.members[edge]
        length.value = graph.length(site, edge)
        mirrored = (length.value <= reach[other]) & (graph.rank[other] < graph.rank[site])
        edges[n] = Entry(length.key, site, other)
        n += (cluster_of[other] == cluster_of[site]) & (other != site) & (not mirrored)
    return n


cdef inline int _divide_by_shared(
    Graph graph, Py_ssize_t site, int32_t *inside, Entry *edges, Py_ssize_t n, Py_ssize_t *work
) except -1 nogil:
    """Divide each d² by the square of the rows in both neighbourhoods. ``inside`` stays zero."""
    cdef const int32_t *members = &graph.members[0]
    cdef const int64_t *offsets = &graph.offsets[0]
    cdef Py_ssize_t i, edge, start, stop
    cdef int32_t shared
    cdef Bits weakness
    for edge in range(offsets[site], offsets[site + 1]):
        inside[members[edge]] = graph.weights[members[edge]]
    for i in range(n):
        start, stop = offsets[edges[i].second], offsets[edges[i].second + 1]
        shared = _sum_at(inside, members + start, stop - start)
        weakness.key = edges[i].key
        weakness.value /= <double>shared * shared
        edges[i].key = weakness.key
        poll(work, stop - start)
    for edge in range(offsets[site], offsets[site + 1]):
        inside[members[edge]] = 0
    return 0


cdef inline int32_t _sum_at(const int32_t *values, const int32_t *at, Py_ssize_t n) noexcept nogil:
    cdef int32_t total = 0
    while n >= 4:
        total += (values[at[0]] + values[at[1]]) + (values[at[2]] + values[at[3]])
        at, n = at + 4, n - 4
    while n > 0:
        n -= 1
        total += values[at[n]]
    return total


cdef Entry[::1] _contract(
    Graph graph, ConstrainedSets sets, Entry[::1] edges, const Py_ssize_t[::1] sites,
    const Py_ssize_t[::1] constrained,
):
    """Run Borůvka's rounds while they pay, and return the edges that are still undecided."""
    cdef Py_ssize_t i, n_before, n = edges.shape[0], n_items = sets.parent.shape[0], work = 0
    cdef int32_t[::1] root = np.empty(graph.n_sites, dtype=np.int32)
    cdef Entry[::1] first_edge = new_entries(n_items)
    cdef Entry none = Entry(UINT64_MAX, 0, 0)
    cdef Entry *edge
    with nogil:
        n_before = 2 * n
        while 0 < 10 * n < 9 * n_before:
            for i in range(sites.shape[0]):
                root[sites[i]] = sets.find(sites[i])
                first_edge[root[sites[i]]] = none
            n_before = n if work else 2 * n
            n = _find_first_edges(graph, &edges[0], n, &root[0], &first_edge[0])
            for i in range(constrained.shape[0]):
                first_edge[sets.find(constrained[i])] = none
            for i in range(sites.shape[0]):
                edge = &first_edge[root[sites[i]]]
                if edge.key != none.key:
                    sets.try_join(edge.first, edge.second)
                    edge.key = none.key
            poll(&work, n_before + sites.shape[0])
            work += 1
            if 4 * n < sites.shape[0]:
                break
    return edges[:n]


cdef Py_ssize_t _find_first_edges(
    Graph graph, Entry *edges, Py_ssize_t n, const int32_t *root, Entry *first_edge
) noexcept nogil:
    """Drop the edges inside a set, note the first edge of each set, and count those left."""
    cdef Py_ssize_t i, kept = 0
    cdef Entry edge
    for i in range(n):
        edge = edges[kept] = edges[i]
        kept += root[edge.first] != root[edge.second]
    for i in range(kept):
        _keep_earlier(graph, &first_edge[root[edges[i].first]], &edges[i])
        _keep_earlier(graph, &first_edge[root[edges[i].second]], &edges[i])
    return kept


cdef inline void _keep_earlier(Graph graph, Entry *kept, Entry *edge) noexcept nogil:
    cdef Entry *both[2]  # indexing spares a branch that cannot be predicted
    both[0], both[1] = kept, edge
    kept[0] = both[graph.precedes(edge[0], kept[0])][0]


cdef int _join_in_order(Graph graph, ConstrainedSets sets, Entry[::1] edges) except -1:
    """Kruskal's algorithm."""
    cdef Py_ssize_t i, stop, start = 0, n = edges.shape[0], work = 0
    cdef Entry[::1] spare = new_entries(n)
    if n == 0:
        return 0
    with nogil:
        sort_entries(&edges[0], &spare[0], n)
        while start < n:
            stop = start + 1
            while stop < n and edges[stop].key == edges[start].key:
                stop += 1
            if stop - start > 1:
                for i in range(start, stop):
                    edges[i].key = graph.tie_breaker(edges[i])
                sort_entries(&edges[start], &spare[0], stop - start)
            for i in range(start, stop):
                sets.try_join(edges[i].first, edges[i].second)
                poll(&work, 32)
            start = stop
    return 0
