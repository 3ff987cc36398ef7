from scipy.sparse import csr_array

from eacc._core.types import Floats, Indices

def merge_mixed_and_pure(
    rows: csr_array,
    to_nodes: Floats,
    between: Floats,
    labelled: Floats,
    penalty: float,
) -> tuple[Indices, Floats]: ...
