from cnbc._graph cimport Graph
from cnbc._sort cimport Entry


cdef Entry[::1] list_edges(Graph graph, clusters)
