"""The constraint keywords, validated once."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace

import numpy as np

from eacc._core.constraints.barriers import Barriers
from eacc._core.inputs.classes import read_classes
from eacc._core.inputs.labels import first_rows
from eacc._core.inputs.pairs import read_pairs
from eacc._core.structures.union_find import components
from eacc._core.types import Array, Floats, Indices, LabelsLike, Mask, PairsLike


@dataclass(frozen=True)
class Constraints:
    """Clean constraints. Pairs are distinct, sorted and have ``i < j``; labels stay labels."""

    must_link: Indices
    must_weights: Floats
    cannot_link: Indices
    cannot_weights: Floats
    classes: Indices  # of each row, numbered in order of first row; -1 is unknown
    class_names: list[Hashable]
    # Of each row, numbered commonest first. -1 is none, or a source that no other row has.
    sources: Indices = field(default_factory=lambda: np.empty(0, dtype=np.intp))

    def __post_init__(self) -> None:
        if not len(self.sources):
            object.__setattr__(self, "sources", np.broadcast_to(np.intp(-1), len(self.classes)))

    def __bool__(self) -> bool:
        return self.has_links or self.has_sources

    @property
    def has_sources(self) -> bool:
        return bool(self.sources.max(initial=-1) >= 0)

    @property
    def has_links(self) -> bool:
        """Whether there are pairs or labels, which are the constraints that can be soft."""
        return bool(len(self.must_link) or len(self.cannot_link) or self.class_names)

    @property
    def n_samples(self) -> int:
        return len(self.classes)

    @property
    def barriers(self) -> Barriers:
        return Barriers(self.classes >= 0, self.cannot_link, self.sources)

    def without_links(self) -> "Constraints":
        return self.select(must=False, cannot=False, labels=False)

    def hard_part(self) -> "Constraints":
        """The pairs of weight ``inf``, and the sources."""
        return self.select(self.must_weights == np.inf, self.cannot_weights == np.inf, False)

    def select(
        self,
        must: Mask | bool = True,
        cannot: Mask | bool = True,
        labels: Mask | bool = True,
        sources: bool = True,
    ) -> "Constraints":
        """Only some of the pairs, and the labels of some rows. Classes keep their numbers."""
        must = np.broadcast_to(must, len(self.must_link))
        cannot = np.broadcast_to(cannot, len(self.cannot_link))
        return Constraints(
            self.must_link[must],
            self.must_weights[must],
            self.cannot_link[cannot],
            self.cannot_weights[cannot],
            np.where(labels, self.classes, -1),
            self.class_names if np.any(labels) else [],
            self.sources if sources else self.sources[:0],
        )

    def among(self, rows: Indices) -> "Constraints":
        """The same for some rising rows, which include those of every pair."""
        return replace(
            self,
            must_link=np.searchsorted(rows, self.must_link),
            cannot_link=np.searchsorted(rows, self.cannot_link),
            classes=self.classes[rows],
            sources=self.sources[rows],
        )

    def must_link_closure(self) -> Indices:
        """Each row's group under must-links and equal classes, numbered in order of first row."""
        labelled = np.flatnonzero(self.classes >= 0)
        to_first = np.column_stack([labelled, first_rows(self.classes)[self.classes[labelled]]])
        return components(self.n_samples, np.concatenate([self.must_link, to_first]))

    def pulls(self) -> tuple[Indices, Floats]:
        """The pairs, with the weight that each adds to what the labels imply.

        Must-links pull with a positive weight and cannot-links with a negative one.
        """
        pairs = np.concatenate([self.must_link, self.cannot_link])
        signs = np.repeat([1.0, -1.0], [len(self.must_link), len(self.cannot_link)])
        weights = np.concatenate([self.must_weights, self.cannot_weights])
        first, second = self.classes[pairs].T
        implied = (first >= 0) & (second >= 0) & ((first == second) == (signs > 0))
        weights -= implied
        return pairs[weights > 0], (signs * weights)[weights > 0]

    def cluster_classes(self, labels: Indices) -> Array:
        """Each cluster's commonest class as the user wrote it, or None."""
        return np.fromiter([*self.class_names, None], dtype=object)[self.commonest_classes(labels)]

    def commonest_classes(self, labels: Indices) -> Indices:
        """The number of each cluster's commonest class, or -1. The earlier wins a tie."""
        result = np.full(labels.max(initial=-1) + 1, -1, dtype=np.intp)
        rows = (self.classes >= 0) & (labels >= 0)
        n_classes = max(len(self.class_names), 1)
        cells, counts = np.unique(labels[rows] * n_classes + self.classes[rows], return_counts=True)
        clusters, classes = np.divmod(cells[np.argsort(-counts, kind="stable")], n_classes)
        clusters, commonest = np.unique(clusters, return_index=True)
        result[clusters] = classes[commonest]
        return result


def check_constraints(
    n_samples: int,
    must_link: PairsLike = None,
    cannot_link: PairsLike = None,
    partial_labels: LabelsLike = None,
    sources: LabelsLike = None,
) -> Constraints:
    """Validate the user's constraints. Contradictions pass: only hard methods refuse them."""
    must, must_weights = read_pairs(must_link, n_samples, "must_link")
    different = must[:, 0] != must[:, 1]
    cannot, cannot_weights = read_pairs(cannot_link, n_samples, "cannot_link")
    loops = cannot[cannot[:, 0] == cannot[:, 1]]
    if len(loops):
        raise ValueError(
            f"cannot_link has the pair {tuple(loops[0].tolist())}, "
            "but a row cannot be kept apart from itself."
        )
    classes, names = read_classes(partial_labels, n_samples, "partial_labels")
    codes = classes[:0] if sources is None else read_classes(sources, n_samples, "sources")[0]
    ranked = _by_frequency(codes)
    return Constraints(
        must[different], must_weights[different], cannot, cannot_weights, classes, names, ranked
    )


def _by_frequency(codes: Indices) -> Indices:
    """Renumber from the commonest, with -1 for those that occur once."""
    counts = np.bincount(codes[codes >= 0])
    repeated = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts > 1)]
    ranks = np.full(len(counts) + 1, -1, dtype=np.intp)
    ranks[repeated] = np.arange(len(repeated))
    return ranks[codes]
