from cnbc._graph cimport Graph
from eacc._core.structures.sort cimport Entry


cdef Entry[::1] list_edges(Graph graph, clusters)
