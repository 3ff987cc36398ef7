"""What every source of partitions returns."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eacc._core.memory import require_memory
from eacc._core.types import Array, Indices
from eacc._ensemble.overlap import order_by_overlap
from eacc._ensemble.packing import pack, unpack

LEFT_OUT = -2  # the label of a row that a partition did not see

_ADVICE = "Use fewer partitions, or cluster a sample of the rows."


@dataclass(frozen=True)
class Ensemble:
    """Partitions of the same rows, each packed along ``order``.

    A label is a number below ``n_samples``, -1 for "together with nothing", or `LEFT_OUT`. In
    ``order``, rows that often share a cluster are close together, at every scale.
    """

    packed: list[Array]
    order: Indices

    @classmethod
    def of(cls, labels: Array, order: Indices | None = None) -> Self:
        """From int32 labels of shape (n_partitions, n_samples)."""
        order = order_by_overlap(labels) if order is None else order
        places = order.astype(np.int32)
        return cls([pack(np.ascontiguousarray(row), places) for row in labels], order)

    def __len__(self) -> int:
        return len(self.packed)

    def partition(self, p: int) -> Array:
        """The labels of one partition, along ``order``."""
        return unpack(self.packed[p], len(self.order))

    @property
    def labels(self) -> Array:
        """All the labels, as (n_partitions, n_samples), with -1 for rows left out too."""
        labels = empty_labels(len(self), len(self.order))
        ranks = invert(self.order)
        for p, row in enumerate(labels):
            np.maximum(self.partition(p)[ranks], -1, out=row)
        return labels

    def take(self, rows: Indices) -> "Ensemble":
        """The partitions of the given rows, which may repeat."""
        order, places = order_by_place(invert(self.order)[rows])
        return Ensemble([pack(self.partition(p), places) for p in range(len(self))], order)


def invert(order: Indices) -> Array:
    """The int32 place of each item in an order."""
    places = np.empty(len(order), dtype=np.int32)
    places[order] = np.arange(len(order))
    return places


def order_by_place(places: Array) -> tuple[Indices, Array]:
    """The rows in the order of their places, and their places in that order."""
    order = np.argsort(places, kind="stable")
    return order, places[order]


def require_partitions(n_partitions: int, n_bytes_each: float, scratch: float = 0) -> None:
    what = f"An ensemble of {n_partitions:,} partitions"
    require_memory(int(n_partitions) * (n_bytes_each + 200) + scratch, what, _ADVICE)


def empty_labels(n_partitions: int, n_samples: int, scratch: float = 0) -> Array:
    """Room for labels that are not packed, unless it cannot fit beside ``scratch`` more bytes."""
    require_partitions(n_partitions, 4 * n_samples, scratch)
    return np.empty((n_partitions, n_samples), dtype=np.int32)
