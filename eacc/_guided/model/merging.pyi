from eacc._core.types import Array, Indices

def merge_cells(
    affinity: Array, pull: Array, sizes: Array, n_clusters: int, even: bool = False
) -> Indices: ...
