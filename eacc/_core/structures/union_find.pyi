from numpy.typing import ArrayLike

from eacc._core.types import Indices

def components(n_items: int, pairs: ArrayLike) -> Indices: ...
