from typing import final

from eacc._core.types import Array, Indices

BLOCK: int

@final
class PieceIndex:
    n_rows: int
    n_blocks: int
    def __init__(self, packs: list[Array], n_rows: int) -> None: ...

def split_into_pieces(labels: Array, rows: Indices, blocks: Indices) -> Array: ...
def count_sparse(
    pieces: PieceIndex, start: int, stop: int, votes: Array, fewest_votes: int
) -> tuple[Array, Array, Array]: ...
def count_dense(pieces: PieceIndex, start: int, stop: int, votes: Array, matrix: Array) -> None: ...
