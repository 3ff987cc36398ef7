"""The constrained rows alone, so that a few constraints cost little among many rows."""

from dataclasses import dataclass, replace

import numpy as np

from eacc._core.constraints.given import Constraints
from eacc._core.constraints.groups import ConstraintConflict, must_link_groups
from eacc._core.constraints.sets import ConstrainedSets
from eacc._core.types import Indices, Mask


@dataclass(frozen=True)
class Links:
    """Consistent constraints, as must-link groups of the rows that they name."""

    rows: Indices  # in rising order
    group: Indices  # of each of `rows`
    classes: Indices  # of each group, or -1
    cannot_link: Indices  # pairs of groups

    @property
    def restricted(self) -> Mask:
        """The groups that must stay apart from some other."""
        classed = self.classes >= 0
        restricted = classed & (np.count_nonzero(classed) > 1)
        restricted[self.cannot_link] = True
        return restricted

    def sets_after(self, n_free: int) -> ConstrainedSets:
        """Disjoint sets of ``n_free`` items without constraints, followed by the groups."""
        classes = np.concatenate([np.full(n_free, -1), self.classes])
        return ConstrainedSets(classes, n_free + self.cannot_link)


def make_links(constraints: Constraints) -> Links | None:
    """Close the must-links, or raise `ConstraintConflict`. None if there are no constraints."""
    if not constraints:
        return None
    named = constraints.classes >= 0
    named[constraints.must_link] = named[constraints.cannot_link] = True
    rows = np.flatnonzero(named)
    position = np.empty(len(named), dtype=np.intp)
    position[rows] = np.arange(len(rows))
    among_rows = replace(
        constraints,
        must_link=position[constraints.must_link],
        cannot_link=position[constraints.cannot_link],
        classes=constraints.classes[rows],
    )
    try:
        groups = must_link_groups(among_rows)
    except ConstraintConflict as conflict:
        raise ConstraintConflict(rows[conflict.chain].tolist()) from None
    return Links(rows, groups.of_row, groups.classes, groups.cannot_link)
