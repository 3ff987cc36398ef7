"""Points rounded to one byte for each axis."""

from dataclasses import dataclass

import numpy as np

from eacc._core.memory import require_memory
from eacc._core.parallel import map_blocks
from eacc._core.types import Array, Floats, Indices
from eacc._neighbors.points import DensePoints
from eacc._neighbors.quantized.scan import round_points

FRAME_SAMPLE = 256


@dataclass(frozen=True)
class Frame:
    """Codes stand for ``(point - origin) * unit``, which is about 1 for a typical point."""

    origin: Floats
    unit: float

    @classmethod
    def around(cls, points: DensePoints) -> "Frame":
        """A frame at the mean of some of the points, of which the outliers are left out."""
        sample = points.take(spread(len(points), FRAME_SAMPLE)).coordinates()
        offsets = np.abs(sample - np.sort(sample, axis=0)[len(sample) // 2]).max(axis=1)
        typical = np.sort(offsets)[len(sample) * 3 // 4]
        exponent = np.frexp(typical or offsets.max() or np.abs(sample).max())[1]
        return cls(sample[offsets <= typical].mean(axis=0), 2.0 ** -max(int(exponent), -1000))


@dataclass(frozen=True)
class Codes:
    """A row of ``table`` is a point's code and then its ``Coding``, as rounding.h defines them.

    Only codes that still have their ``points`` can be measured.
    """

    table: Array
    points: DensePoints | None = None
    unit: float = 1.0

    @classmethod
    def of(cls, points: DensePoints, frame: Frame, n_jobs: int | None = 1) -> "Codes":
        shape = len(points), -(-points.d // 16) * 16 + 12
        require_memory(shape[0] * shape[1], "Indexing the rows", "Take a sample of them.")
        table = np.empty(shape, dtype=np.uint8)

        def fill(start: int, stop: int) -> None:
            round_points(points, start, stop, frame.origin, frame.unit, table)

        map_blocks(fill, len(points), max(1, 2**20 // points.d), n_jobs)
        return cls(table, points, frame.unit)

    def __len__(self) -> int:
        return len(self.table)

    @property
    def errors(self) -> Array:
        """How far each point may be from its code, in the frame's units."""
        return self.table.view(np.float32)[:, -1]

    def take(self, which: Indices) -> "Codes":
        points = None if self.points is None else self.points.take(which)
        return Codes(self.table[which], points, self.unit)


def spread(n: int, size: int, seed: int = 0) -> Indices:
    """A fixed random choice of up to ``size`` of ``range(n)``, one from each equal stretch."""
    size = min(size, n)
    edges = np.arange(size + 1) * n // size
    return edges[:-1] + np.random.RandomState(seed).randint(2**31 - 1, size=size) % np.diff(edges)
