"""All that a collection knows at one moment, as a value that calls replace and never change."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, Self, TypeAlias

import numpy as np

from eacc._collection.rows import Id, Rows, UnknownId
from eacc._core.types import Floats, Indices

Name: TypeAlias = str | int | float
Answerer: TypeAlias = str | int | None
Hold: TypeAlias = Literal["opened", "renamed", "edited"]

OWNER = None  # the answerer whose answers are hard


@dataclass(frozen=True, eq=False)
class State:
    """Edits are recorded of clusters and not of rows, so that they outlast any row."""

    rows: Rows
    clusters: Indices  # each row's cluster id
    confidence: Floats
    next_cluster: int
    n_learned: int  # the metric for new rows is learned from this many first rows
    labels: dict[tuple[Answerer, Id], Name] = field(default_factory=dict)
    pairs: dict[tuple[Answerer, Id, Id], bool] = field(default_factory=dict)  # earlier row first
    names: dict[int, Name] = field(default_factory=dict)  # no two clusters share one
    held: dict[int, Hold] = field(default_factory=dict)  # why a cluster must outlast a fit
    given_names: dict[int, Name] = field(default_factory=dict)  # by an edit
    renamed: dict[Name, Name] = field(default_factory=dict)  # for answerers who missed an edit
    surplus: int = 0  # the clusters that edits, `add` and `remove` have opened, less those closed

    def members(self, cluster: int) -> Indices:
        is_id = isinstance(cluster, int | np.integer) and not isinstance(cluster, bool)
        if not is_id or not len(rows := np.flatnonzero(self.clusters == cluster)):
            raise UnknownId(f"There is no cluster with the id {cluster!r}.")
        return rows

    def holding(self, clusters: list[int], hold: Hold) -> dict[int, Hold]:
        return self.held | dict.fromkeys(clusters, hold)

    def cluster_of(self, key: Id) -> int:
        return int(self.clusters[self.rows.position[key]])

    def labelled(self) -> Iterator[tuple[Answerer, int, Name]]:
        """Each label, with the position of its row."""
        return ((by, self.rows.position[key], name) for (by, key), name in self.labels.items())

    def linked(self) -> Iterator[tuple[Answerer, int, int, bool]]:
        position = self.rows.position
        return ((by, position[a], position[b], same) for (by, a, b), same in self.pairs.items())

    def with_clusters(self, clusters: Indices, confidence: Floats, by_fit: bool = False) -> Self:
        """Forget the clusters that have closed, and name the others."""
        present = set(cluster_ids(clusters).tolist())
        gained = 0 if by_fit else len(present) - len(cluster_ids(self.clusters))
        return replace(
            self,
            clusters=clusters,
            confidence=confidence,
            next_cluster=max(self.next_cluster, max(present) + 1),
            held={c: hold for c, hold in self.held.items() if c in present},
            given_names={c: name for c, name in self.given_names.items() if c in present},
            surplus=self.surplus + gained,
        ).named()

    def named(self) -> Self:
        """Give each name to the cluster with the best claim: an edit, the owner's label, a count.

        A cluster that `add` opened is let go once its labels say that it belongs to another.
        """
        counts = Counter(
            (by is OWNER, int(self.clusters[row]), name) for by, row, name in self.labelled()
        )

        def strength(claim: tuple[bool, int, Name]) -> tuple[bool, bool, int]:
            is_owners, cluster, name = claim
            return is_owners, is_owners and self.names.get(cluster) == name, counts[claim]

        names, taken = dict(self.given_names), set(self.given_names.values())
        for _, cluster, name in sorted(counts, key=strength, reverse=True):
            if cluster not in names and name not in taken:
                names[cluster] = name
                taken.add(name)
        refuted = {cluster for is_owners, cluster, _ in counts if is_owners} - names.keys()
        held = {c: hold for c, hold in self.held.items() if hold != "opened" or c not in refuted}
        return replace(self, names=names, held=held)

    def without(self, gone: Indices) -> Self:
        kept = np.ones(len(self.rows), dtype=bool)
        kept[gone] = False
        if kept.sum() < 2:
            raise ValueError("A collection needs at least two rows. To erase all, delete its file.")
        rows = self.rows.selected(kept)
        labels = {(by, a): name for (by, a), name in self.labels.items() if a in rows.position}
        pairs = {
            (by, a, b): same
            for (by, a, b), same in self.pairs.items()
            if a in rows.position and b in rows.position
        }
        state = replace(self, rows=rows, labels=labels, pairs=pairs, n_learned=len(rows))
        return state.with_clusters(self.clusters[kept], self.confidence[kept])


def cluster_ids(clusters: Indices) -> Indices:
    return np.flatnonzero(np.bincount(clusters))
