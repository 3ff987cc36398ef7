from eacc._core.types import Array, Floats, Indices

def draw_starts(
    seed: int, k: int, point_of_row: Array, n_points: int, weights: Floats | None = None
) -> Indices: ...
