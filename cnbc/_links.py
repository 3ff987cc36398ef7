"""The constrained rows alone, so that a few constraints cost little among many rows."""

from dataclasses import dataclass, replace

import numpy as np

from eacc._core.constraints.barriers import Barriers
from eacc._core.constraints.given import Constraints
from eacc._core.constraints.groups import ConstraintConflict, must_link_groups
from eacc._core.constraints.sets import ConstrainedSets
from eacc._core.types import Indices, Mask


@dataclass(frozen=True)
class Links:
    """Consistent constraints, as must-link groups of the rows that they name."""

    rows: Indices  # in rising order
    group: Indices  # of each of `rows`
    barriers: Barriers  # between `rows`

    @property
    def restricted(self) -> Mask:
        """The groups that must stay apart from some other."""
        labelled = self.barriers.labelled
        several = np.count_nonzero(np.bincount(self.group[labelled])) > 1
        return ~replace(self.barriers, labelled=labelled & several).sets(self.group).free()

    def sets_after(self, n_free: int) -> ConstrainedSets:
        """Disjoint sets of ``n_free`` items without constraints, followed by the groups."""
        return self.barriers.sets(n_free + self.group)


def make_links(constraints: Constraints) -> Links | None:
    """Close the must-links, or raise `ConstraintConflict`. None if there are no constraints."""
    if not constraints:
        return None
    named = (constraints.classes >= 0) | (constraints.sources >= 0)
    named[constraints.must_link] = named[constraints.cannot_link] = True
    rows = np.flatnonzero(named)
    position = np.empty(len(named), dtype=np.intp)
    position[rows] = np.arange(len(rows))
    among_rows = replace(
        constraints,
        must_link=position[constraints.must_link],
        cannot_link=position[constraints.cannot_link],
        classes=constraints.classes[rows],
        sources=constraints.sources[rows],
    )
    try:
        groups = must_link_groups(among_rows)
    except ConstraintConflict as conflict:
        raise ConstraintConflict(rows[conflict.chain].tolist()) from None
    return Links(rows, groups.of_row, among_rows.barriers)
