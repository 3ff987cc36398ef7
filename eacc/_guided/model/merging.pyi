from eacc._core.types import Array, Indices

def merge_cells(
    sums: Array,
    sizes: Array,
    n_clusters: int,
    pull: tuple[Indices, Array] | None = None,
    even: bool = False,
    of_distances: bool = False,
    limit: tuple[float, float] = ...,
) -> Indices: ...
