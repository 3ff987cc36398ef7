from cnbc._graph cimport Graph
from eacc._core.constraints.sets cimport ConstrainedSets
from eacc._core.structures.sort cimport Entry


cdef double weakness_limit(
    Graph graph, clusters, ConstrainedSets sets, Py_ssize_t edges_per_site
) except -1
cdef Entry[::1] list_edges(Graph graph, clusters, ConstrainedSets sets, double limit)
