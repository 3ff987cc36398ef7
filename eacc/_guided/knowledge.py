"""All that the user has told `GuidedEAC`, checked before any long work."""

from collections.abc import Hashable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from numbers import Real
from typing import Any, Self

import numpy as np

from eacc._core.constraints.given import Constraints, check_constraints
from eacc._core.constraints.groups import ConstraintConflict, Groups, must_link_groups
from eacc._core.inputs.classes import read_answerers
from eacc._core.types import Floats, Indices, LabelsLike, PairsLike
from eacc._decision import Sizes
from eacc._granularity import allowed_counts, at_least


@dataclass(frozen=True, eq=False)
class Knowledge:
    """Its fields are plain values, which a stored model can hold."""

    n_rows: int
    n_clusters: int | str | range
    bounds: tuple[float | None, float | None]
    error_rates: Floats  # of each answerer, and last of the pairs; NaN if it is to be learned
    labels: Indices  # the row, the answerer and the class of each
    class_names: list[Hashable]
    must_link: Indices
    must_weights: Floats
    cannot_link: Indices
    cannot_weights: Floats
    sources: Indices  # empty if there are none

    @classmethod
    def read(
        cls,
        n_rows: int,
        parameters: dict[str, Any],
        must_link: PairsLike,
        cannot_link: PairsLike,
        partial_labels: LabelsLike,
        sources: LabelsLike,
    ) -> Self:
        table, names = read_answerers(partial_labels, n_rows, "partial_labels")
        given = check_constraints(n_rows, must_link, cannot_link, sources=sources)
        rates = _read_rates(parameters["error_rate"], table.shape[1], bool(names))
        weight = np.inf if rates[-1] == 0 else 1
        return cls(
            n_rows,
            parameters["n_clusters"],
            (parameters["min_cluster_size"], parameters["max_cluster_size"]),
            rates,
            np.column_stack([*np.nonzero(table >= 0), table[table >= 0]]),
            names,
            given.must_link,
            given.must_weights * weight,
            given.cannot_link,
            given.cannot_weights * weight,
            given.sources if given.has_sources else np.empty(0, np.intp),
        )

    def state(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def constraints(self) -> Constraints:
        """With one label for each row: a hard one, or else the one that it was given most often."""
        return self.believing(np.zeros(len(self.labels)))

    def believing(self, doubts: Floats) -> Constraints:
        """The same, but a label of less doubt comes before one that was given more often."""
        rows, answerers, classes = self.labels.T
        _, same, counts = np.unique(
            rows * len(self.class_names) + classes, return_inverse=True, return_counts=True
        )
        order = np.lexsort([-counts[same], doubts, self.error_rates[answerers] != 0])
        best = order[np.unique(rows[order], return_index=True)[1]]
        of_row = np.full(self.n_rows, -1, dtype=np.intp)
        of_row[rows[best]] = classes[best]
        pairs = self.must_link, self.must_weights, self.cannot_link, self.cannot_weights
        return Constraints(*pairs, of_row, self.class_names, self.sources)

    @cached_property
    def hard(self) -> Groups:
        """Raises `ConstraintConflict` if the hard answers contradict each other."""
        rows, _, classes = self.labels[self.error_rates[self.labels[:, 1]] == 0].T
        of_row = np.full(self.n_rows, -1, dtype=np.intp)
        of_row[rows] = classes
        for row in rows[of_row[rows] != classes][:1].tolist():
            raise ConstraintConflict([row, row])
        hard = replace(self.constraints.hard_part(), classes=of_row, class_names=self.class_names)
        if len(rows) or len(hard.must_link):
            return must_link_groups(hard)
        return Groups(np.arange(self.n_rows), hard.barriers)

    def sizes(self, weights: Floats | None) -> Sizes:
        return Sizes.of(*self.bounds, weights, self.n_rows)

    def counts(self, sizes: Sizes) -> range:
        """The numbers of clusters that are asked for, as far as the hard answers allow them."""
        allowed = allowed_counts(self.n_clusters, self.constraints, sizes)
        sizes.check(self.n_clusters, self.hard.of_row)
        return at_least(allowed, self.hard.fewest_clusters)


def _read_rates(error_rate: Any, n_answerers: int, has_labels: bool) -> Floats:
    """A rate for each answerer and one for the pairs, with NaN for "auto"."""
    entries: list[Any]
    if isinstance(error_rate, str | Real):
        entries = [error_rate] * (n_answerers + 1)
    else:
        entries = [*error_rate, "auto"]
        if has_labels and len(entries) != n_answerers + 1:
            raise ValueError(
                f"error_rate has {len(entries) - 1} entries, but partial_labels has {n_answerers} "
                "column(s). Give one entry for each answerer."
            )
    for entry in entries:
        is_number = isinstance(entry, Real) and not isinstance(entry, bool)
        if not (0 <= entry < 1 if is_number else isinstance(entry, str) and entry == "auto"):
            raise ValueError(
                f"error_rate has the entry {entry!r}, but each must be 'auto', or a number of at "
                "least 0 and below 1."
            )
    return np.array([np.nan if isinstance(entry, str) else entry for entry in entries], float)
