"""Constraints as hard methods see them: must-link groups, checked for contradictions."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from eacc._core.constraints.barriers import Barriers
from eacc._core.constraints.chain import shortest_chain
from eacc._core.constraints.given import Constraints
from eacc._core.inputs.labels import first_rows
from eacc._core.notices import warn
from eacc._core.types import Indices, Mask


class ConstraintConflict(ValueError):
    """Hard constraints contradict each other.

    Attributes
    ----------
    chain : list of int, or of a `Collection`'s ids
        A shortest list of rows, each must-linked to the next, whose two ends are cannot-linked.
        Equal classes in ``partial_labels`` count as a must-link. Different ones count as a
        cannot-link, as do equal ``sources``. The search for a shorter chain ends after 50 million
        steps, so among very many long conflicts the chain may be valid but not the shortest.

    Examples
    --------
    >>> from eacc import ConstraintConflict
    >>> ConstraintConflict([0, 1, 2]).chain
    [0, 1, 2]
    """

    __module__ = "eacc"

    def __init__(self, chain: list[Any]) -> None:
        super().__init__(chain)
        self.chain = chain

    def __str__(self) -> str:
        rows = [str(row) for row in self.chain]
        shown = rows if len(rows) <= 40 else [*rows[:20], "...", *rows[-20:]]
        return (
            f"The constraints contradict each other. In the chain of rows {', '.join(shown)}, each "
            "is tied to the next by a must-link or a shared class, but a cannot-link, different "
            f"classes or a shared source keep {rows[0]} and {rows[-1]} apart. Take one of these "
            "answers back, or make it soft."
        )


@dataclass(frozen=True)
class Groups:
    """Rows that must stay together, and what keeps them apart. A free row is a group of one."""

    of_row: Indices  # numbered in order of first row
    barriers: Barriers

    def __len__(self) -> int:
        return int(self.of_row.max()) + 1

    @cached_property
    def cliques(self) -> sparse.csr_array:
        """A row for each group. No cluster may hold two groups of one column."""
        return self.barriers.cliques(self.of_row)

    @cached_property
    def clique_sizes(self) -> Indices:
        if not self.barriers:  # so that very many free rows need no matrix
            return np.zeros(1, np.intp)
        return np.bincount(self.cliques.indices, minlength=1)

    @property
    def fewest_clusters(self) -> int:
        """The size of the largest clique, which is a lower bound."""
        return max(int(self.clique_sizes.max()), 1)

    def cells(self, groups: Indices, clusters: Indices, n_clusters: int) -> tuple[Indices, Indices]:
        """The cells of a table of cliques by clusters that these groups fill in these clusters.

        A cell has room for one. Returns a position in ``groups`` and a cell, for each one filled.
        """
        entries = self.cliques[groups].tocoo()
        return entries.row, entries.col.astype(np.int64) * n_clusters + clusters[entries.row]

    def clashing(self, clusters: Indices) -> Mask:
        """Given each group's cluster, the groups that meet one that they must stay apart from."""
        groups, cells = self.cells(np.arange(len(self)), clusters, clusters.max() + 1)
        _, cells, counts = np.unique(cells, return_inverse=True, return_counts=True)
        return np.bincount(groups, counts[cells] > 1, len(self)) > 0

    def kept_by(self, labels: Indices) -> bool:
        """Whether these clusters of the rows break nothing."""
        if len(self) == len(labels) and not self.barriers:
            return True
        clusters = labels[first_rows(self.of_row)]
        return np.array_equal(clusters[self.of_row], labels) and not self.clashing(clusters).any()


def must_link_groups(constraints: Constraints) -> Groups:
    """Close the must-links, or raise `ConstraintConflict`. Warns that weights are ignored."""
    classes = constraints.classes
    labelled = np.flatnonzero(classes >= 0)
    of_row = constraints.must_link_closure()

    group_classes = np.full(of_row.max() + 1, -1, dtype=np.intp)
    group_classes[of_row[labelled]] = classes[labelled]
    cannot_link = of_row[constraints.cannot_link]
    broken = np.zeros(len(group_classes), dtype=bool)
    broken[cannot_link[cannot_link[:, 0] == cannot_link[:, 1], 0]] = True
    broken[of_row[labelled][group_classes[of_row[labelled]] != classes[labelled]]] = True
    clashing = _sources_that_clash(constraints.sources, of_row)
    broken[of_row[clashing >= 0]] = True
    if broken.any():
        raise ConstraintConflict(_conflict_chain(constraints, of_row, broken, clashing))

    label_weight = [1.0] if len(labelled) > 1 else []
    weights = np.concatenate([constraints.must_weights, constraints.cannot_weights, label_weight])
    if len(np.unique(weights[weights < np.inf])) > 1:
        warn("This method never breaks a constraint, so it ignores their unequal weights.")
    return Groups(of_row, constraints.barriers)


def _sources_that_clash(sources: Indices, of_row: Indices) -> Indices:
    """The source of each row whose group holds that source twice, and -1 for the others."""
    rows = np.flatnonzero((sources >= 0) & (np.bincount(of_row)[of_row] > 1))
    keys = of_row[rows] * len(sources) + sources[rows]
    _, which, counts = np.unique(keys, return_inverse=True, return_counts=True)
    clashing = np.full_like(sources, -1)
    clashing[rows] = np.where(counts[which] > 1, sources[rows], -1)
    return clashing


def _conflict_chain(
    constraints: Constraints, of_row: Indices, broken: Mask, clashing: Indices
) -> list[int]:
    """Search the broken groups. A shortest chain has only rows that are in a pair or clash."""
    must, cannot = (
        pairs[(of_row[pairs[:, 0]] == of_row[pairs[:, 1]]) & broken[of_row[pairs[:, 0]]]]
        for pairs in (constraints.must_link, constraints.cannot_link)
    )
    rows = np.union1d(np.append(must, cannot), np.flatnonzero(clashing >= 0))
    classes = constraints.classes[rows]
    labelled = np.flatnonzero(classes >= 0)
    must, cannot = np.searchsorted(rows, must), np.searchsorted(rows, cannot)
    size = max(len(rows), len(constraints.class_names))
    chain = shortest_chain(
        classes,
        clashing[rows],
        *_lists(size, np.concatenate([must, must[:, ::-1]])),
        *_lists(size, cannot),
        *_lists(size, np.column_stack([classes[labelled], labelled])),
    )
    return rows[chain].tolist()


def _lists(size: int, entries: Indices) -> tuple[Indices, Indices]:
    """Offsets and contents of the lists that ``(owner, member)`` entries make."""
    owners, members = entries[np.argsort(entries[:, 0], kind="stable")].T
    return np.searchsorted(owners, np.arange(size + 1)), members
