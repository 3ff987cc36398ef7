"""The rows of a collection under their ids, in blocks, so that adding some copies no others."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import compress
from numbers import Integral
from typing import Any, Self, TypeAlias

import numpy as np
from scipy import sparse

from eacc._core.arrays import as_list
from eacc._core.inputs.columns import Columns
from eacc._core.inputs.dataset import Dataset
from eacc._core.inputs.repeats import hash_rows
from eacc._core.types import Array, DataLike, Features, Indices, Mask

Id: TypeAlias = str | int

_SMALL_BLOCK = 512  # rows; the next ones are appended to such a block


@dataclass(eq=False)
class Rows:
    """Its values never change. A row's position is its rank in the order of adding."""

    blocks: list[Features]
    columns: Columns
    ids: list[Id]
    position: dict[Id, int]
    hashes: Array

    @classmethod
    def of(cls, X: Features, columns: Columns, ids: list[Id]) -> Self:
        return cls([], columns, [], {}, np.empty(0, np.uint64)).extended(X, columns, ids)

    def __len__(self) -> int:
        return len(self.ids)

    def read(self, X: DataLike, grow: bool = False) -> Dataset:
        """A copy of new rows, with these columns, and sparse if these are."""
        new = Dataset.read(X, "Collection", like=self.columns, grow=grow, tables=True)
        if sparse.issparse(new.X) == sparse.issparse(self.blocks[0]):
            return new
        return replace(
            new, X=new.X.toarray() if sparse.issparse(new.X) else sparse.csr_array(new.X)
        )

    def extended(self, X: Features, columns: Columns, ids: list[Id]) -> Self:
        if len(ids) != X.shape[0]:
            raise ValueError(f"There are {len(ids):,} ids for {X.shape[0]:,} rows.")
        position = self.position | {key: len(self) + k for k, key in enumerate(ids)}
        if len(position) != len(self) + len(ids):
            known = next(key for key in ids if key in self.position)
            raise ValueError(f"The id {known!r} is in the collection already.")
        blocks = [*self.blocks, X]
        if self.blocks and self.blocks[-1].shape[0] < _SMALL_BLOCK:
            blocks[-2:] = [stack(blocks[-2:])]
        return type(self)(
            blocks, columns, self.ids + ids, position, np.r_[self.hashes, hash_rows(X)]
        )

    def selected(self, kept: Mask) -> Self:
        """A copy of some rows. It forgets the categories that only the others had."""
        X, categories = self.take(np.flatnonzero(kept)), {}
        for column, values in self.columns.categories.items():
            given = ~np.isnan(X[:, column])
            used, X[given, column] = np.unique(X[given, column], return_inverse=True)
            categories[column] = [values[int(code)] for code in used]
        ids, hashes = (
            list(compress(self.ids, kept)),
            hash_rows(X) if categories else self.hashes[kept],
        )
        position = {key: k for k, key in enumerate(ids)}
        return type(self)([X], replace(self.columns, categories=categories), ids, position, hashes)

    def whole(self) -> Dataset:
        if len(self.blocks) > 1:
            self.blocks = [stack(self.blocks)]
        return Dataset(self.blocks[0], columns=self.columns)

    def take(self, rows: Indices) -> Features:
        """A copy of the rows at some rising positions."""
        starts = np.cumsum([0, *(block.shape[0] for block in self.blocks)])
        parts = np.split(rows, np.searchsorted(rows, starts[1:-1]))
        places = zip(self.blocks, parts, starts[:-1], strict=True)
        return stack([block[part - start] for block, part, start in places])

    def find_equal(self, X: Features) -> Indices:
        """For each row of X, the position of the first equal row, or -1."""
        wanted, which = np.unique(hash_rows(X), return_inverse=True)
        places = np.searchsorted(wanted, self.hashes).clip(max=len(wanted) - 1)
        rows, found = np.flatnonzero(wanted[places] == self.hashes), np.full(len(wanted), -1)
        equalled, firsts = np.unique(places[rows], return_index=True)
        found[equalled] = rows[firsts]
        return found[which]

    def locate(self, ids: DataLike) -> Indices:
        try:
            return np.array([self.position[key] for key in read_ids(ids)], dtype=np.intp)
        except KeyError as error:
            raise UnknownId(f"There is no row with the id {error.args[0]!r}.") from None

    def ids_at(self, rows: Indices) -> list[Id]:
        return [self.ids[row] for row in rows]


class UnknownId(KeyError, ValueError):
    """No row or cluster has this id."""

    __str__ = ValueError.__str__


def stack(blocks: list[Features]) -> Features:
    if len(blocks) == 1:
        return blocks[0]
    return sparse.vstack(blocks, format="csr") if sparse.issparse(blocks[0]) else np.vstack(blocks)


def read_ids(ids: DataLike, unique: bool = False) -> list[Id]:
    """Python's own strings and integers."""
    if isinstance(ids, str | bytes) or not np.iterable(ids):
        raise TypeError(f"Expected a sequence of ids; got {ids!r:.60}. Put a single id in a list.")
    keys = [key if type(key) in (str, int) else _plain(key) for key in as_list(ids)]
    if unique and len(set(keys)) < len(keys):
        raise ValueError(f"The id {Counter(keys).most_common(1)[0][0]!r} is repeated.")
    return keys


def _plain(key: Any) -> Id:
    if isinstance(key, bool) or not isinstance(key, str | Integral):
        raise TypeError(f"Ids must be strings or integers; got {key!r:.60}.")
    return str(key) if isinstance(key, str) else int(key)
