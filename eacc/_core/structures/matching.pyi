from eacc._core.types import Indices

def heaviest_matching(
    starts: Indices, columns: Indices, weights: Indices, n_columns: int
) -> Indices: ...
