"""Which pairs are still open: their answers do not follow from the constraints."""

from collections.abc import Iterable, Iterator
from itertools import islice, product

import numpy as np

from eacc._core.constraints.given import Constraints
from eacc._core.types import Indices

Pair = tuple[int, int]


class Questions:
    """A growing list of distinct open pairs. Contradictions in the constraints do no harm."""

    def __init__(self, constraints: Constraints, skip: Indices) -> None:
        classes = constraints.classes
        self.groups = constraints.must_link_closure()
        self.chosen: list[Pair] = []
        self._has_class = np.bincount(self.groups, classes >= 0) > 0
        self._apart = _as_set(self.groups[constraints.cannot_link])
        self._taken = _as_set(skip)
        self._asked: set[Pair] = set()  # the groups of the chosen pairs

    def __len__(self) -> int:
        return len(self.chosen)

    def add_first(self, row: int, partners: Iterable[int]) -> None:
        """Add the row with its first partner that makes a question unlike those chosen so far."""
        for partner in partners:
            pair, groups = _ordered(row, partner), _ordered(*self.groups[[row, partner]])
            if self._is_open(*groups) and groups not in self._asked and pair not in self._taken:
                self._asked.add(groups)
                self._taken.add(pair)
                self.chosen.append(pair)
                return

    def add_each(self, pairs: Indices, count: int) -> None:
        """Add those of the pairs that are open and unlike the rest, until there are ``count``."""
        for row, partner in pairs:
            if len(self) >= count:
                return
            self.add_first(row, [partner])

    def fill(self, count: int) -> None:
        """Add any open pairs, until there are ``count`` or none are left."""
        fresh = (pair for pair in self._open_pairs() if pair not in self._taken)
        self.chosen += islice(fresh, count - len(self))

    def _is_open(self, low: int, high: int) -> bool:
        both_have_classes = self._has_class[low] and self._has_class[high]
        return low != high and not both_have_classes and (low, high) not in self._apart

    def _open_pairs(self) -> Iterator[Pair]:
        ends = np.cumsum(np.bincount(self.groups))
        members = np.split(np.argsort(self.groups, kind="stable"), ends[:-1])
        for g in np.flatnonzero(~self._has_class).tolist():
            for h in range(len(members)):
                if (h > g or self._has_class[h]) and self._is_open(*_ordered(g, h)):
                    yield from (_ordered(*pair) for pair in product(members[g], members[h]))


def _ordered(first: int, second: int) -> Pair:
    return (int(first), int(second)) if first < second else (int(second), int(first))


def _as_set(pairs: Indices) -> set[Pair]:
    return {_ordered(*pair) for pair in pairs.tolist()}
