from scipy import sparse

from eacc._evidence.graph import Graph

def strongest_edges(graph: Graph, count: int) -> sparse.csr_array: ...
