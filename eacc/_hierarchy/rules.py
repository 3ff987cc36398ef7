"""A linkage method together with the constraints that it works under."""

from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from eacc._core.constraints.barriers import Barriers
from eacc._core.constraints.given import Constraints
from eacc._core.constraints.groups import Groups, must_link_groups
from eacc._core.inputs.labels import first_rows
from eacc._core.sklearn_compat import Interval, StrOptions
from eacc._core.types import Indices

METHOD = StrOptions({"average", "single", "complete"})
PENALTY = Interval(Real, 0, np.inf, closed="both")


@dataclass(frozen=True)
class Rules:
    """Checked before any distance is computed, so that a contradiction is reported at once."""

    method: str
    penalty: float  # infinite if pairs and labels are hard
    given: Constraints
    constraints: Constraints  # those in force: only sources at a penalty of 0
    hard: Groups  # those that are never broken: only sources if the others are soft

    @property
    def soft(self) -> bool:
        return self.penalty < np.inf

    @property
    def barriers(self) -> Barriers:
        return self.hard.barriers

    @property
    def hubs(self) -> Indices:
        """A row of each must-link group that complete link finds shortcuts through."""
        if self.method != "complete":
            return np.empty(0, dtype=np.intp)
        return first_rows(self.hard.of_row)[np.bincount(self.hard.of_row) > 1]

    def without_barriers(self) -> "Rules":
        """The same without sources and hard cannot-links, which can lead merges to a dead end."""
        kept = self.constraints.select(cannot=self.soft, sources=False)
        barriers = (kept.without_links() if self.soft else kept).barriers
        return replace(self, constraints=kept, hard=Groups(self.hard.of_row, barriers))

    def check_penalty(self, scale: float) -> None:
        """Refuse a soft penalty that would overflow in sums of ``2 * scale`` times its size."""
        weights = np.concatenate([self.constraints.must_weights, self.constraints.cannot_weights])
        largest = self.penalty * float(weights.max(initial=1))
        if self.soft and self.constraints.has_links and largest * 2 * max(scale, 1) == np.inf:
            raise ValueError(
                f"penalty={self.penalty:g}, times the weights, is too large to add up in floating "
                "point. For constraints that are never broken, use penalty=np.inf."
            )


def make_rules(method: str, penalty: float, given: Constraints) -> Rules:
    if method != "average" or penalty == np.inf:
        return Rules(method, np.inf, given, given, must_link_groups(given))
    if given.hard_part().has_links:
        raise ValueError(
            "A pair has the weight inf, but average link with a finite penalty can break any pair. "
            "Use penalty=np.inf to make them all hard, or GuidedEAC to mix hard and soft pairs."
        )
    sources = given.without_links()
    hard = Groups(np.arange(given.n_samples), sources.barriers)
    return Rules(method, float(penalty), given, given if penalty else sources, hard)
