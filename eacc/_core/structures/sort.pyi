import numpy as np

from eacc._core.types import Floats, Indices

ENTRY: np.dtype[np.void]

def stable_order(values: Floats) -> Indices: ...
