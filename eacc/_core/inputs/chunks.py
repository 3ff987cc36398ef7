"""Rows that are read a block at a time: an array, a memory map, or the chunks of a Dask array."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from eacc._core.parallel import map_blocks, progress_bar
from eacc._core.types import Array, DataLike, Features, Indices

T = TypeVar("T")

_BLOCK_VALUES = 2**21
# joblib hands its workers a memory map for any array above a megabyte, which must change nothing.
_LARGEST_LOADED_MAP = 2**25  # bytes


def is_dask(X: DataLike) -> bool:
    return hasattr(X, "__dask_graph__") and X.__dask_graph__() is not None


def is_chunked(X: DataLike) -> bool:
    """Whether X is to stay where it is: in Dask, or in a memory map that is not small."""
    return is_dask(X) or (isinstance(X, np.memmap) and X.nbytes > _LARGEST_LOADED_MAP)


def open_chunks(X: DataLike, n_jobs: int | None = None, verbose: bool = False) -> "Chunks":
    """Block access to an array, a CSR matrix or a Dask array. No value is read or checked yet."""
    if not is_dask(X):
        return LocalChunks(X, n_jobs, verbose)
    from eacc._core.inputs.dask_chunks import DaskChunks  # Dask is optional

    return DaskChunks(X, verbose)


class Chunks(ABC):
    """Calls ``step(block, first_row, *arguments)`` on consecutive blocks of rows.

    No block is empty. A step may run in another process, so it must be picklable, and its result
    should not depend on where the blocks end.
    """

    def __init__(self, shape: tuple[int, ...], verbose: bool) -> None:
        if len(shape) != 2 or not all(shape):
            raise ValueError(f"X must be a 2D array with rows and columns; got shape {shape}.")
        self.shape, self.verbose = shape, verbose

    def __len__(self) -> int:
        return self.shape[0]

    @abstractmethod
    def map(self, title: str, step: Callable[..., T], *arguments: Any) -> list[T]:
        """The result for each block, in order. ``title`` names the pass in a progress bar."""

    def map_rows(
        self, step: Callable[..., Array], *arguments: Any, dtype: DTypeLike, width: int = 0
    ) -> DataLike:
        """One value for each row, or ``width`` of them. For a Dask array it is a lazy one."""
        return np.concatenate(self.map("Rows", step, *arguments), dtype=dtype)

    @abstractmethod
    def take(self, rows: Indices) -> Features:
        """Some rows, in the order given. They may repeat."""

    def take_checked(self, rows: Indices, read: Callable[..., T]) -> T:
        """``read(values, first_row=0)`` of some rows. An error names the row's place in X."""
        try:
            return read(self.take(rows), first_row=0)
        except ValueError:
            self.map("Checking", _check, read)  # which fails too
            raise


class LocalChunks(Chunks):
    """The blocks of an array or CSR matrix on this machine, on threads."""

    def __init__(self, X: Features, n_jobs: int | None, verbose: bool) -> None:
        super().__init__(X.shape, verbose)
        self.X, self.n_jobs = X, n_jobs
        self.block_size = max(1, min(rows_per_block(X), max(len(self) // 16, 256)))

    def map(self, title: str, step: Callable[..., T], *arguments: Any) -> list[T]:
        def run(start: int, stop: int) -> T:
            return step(self.X[start:stop], start, *arguments)

        with progress_bar(title, len(self), self.verbose) as bar:
            return map_blocks(run, len(self), self.block_size, self.n_jobs, bar=bar)

    def take(self, rows: Indices) -> Features:
        return self.X[rows] if sparse.issparse(self.X) else np.asarray(self.X[rows])


def _check(block: Array, first_row: int, read: Callable[..., Any]) -> None:
    read(block, first_row=first_row)


def rows_per_block(X: Features) -> int:
    """So many that a block takes a few megabytes, also when its rows get a few dozen results."""
    return max(1, _BLOCK_VALUES // max(X.size // X.shape[0], 32))


def rows_within(rows: Indices, first_row: int, size: int) -> Indices:
    """Those of some sorted rows that are in a block, as positions in it."""
    low, high = np.searchsorted(rows, [first_row, first_row + size])
    return rows[low:high] - first_row


def checksum(block: Array, first_row: int = 0) -> int:
    """A number that changes if the block's values or their order do. It can serve as a step."""
    values = np.ascontiguousarray(block, np.float64 if block.dtype.hasobject else None)
    return zlib.crc32(values.view(np.uint8).data)
