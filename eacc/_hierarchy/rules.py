"""A linkage method together with the constraints that it works under."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from eacc._core.constraints.barriers import Barriers
from eacc._core.constraints.given import Constraints
from eacc._core.constraints.groups import Groups, must_link_groups
from eacc._core.sklearn_compat import Interval, StrOptions

METHOD = StrOptions({"average", "single", "complete"})
PENALTY = Interval(Real, 0, np.inf, closed="both")


@dataclass(frozen=True)
class Rules:
    """Checked before any distance is computed, so that a contradiction is reported at once."""

    method: str
    given: Constraints
    constraints: Constraints  # those in force: only sources at a penalty of 0
    groups: Groups | None  # None where the pairs and labels are soft

    @property
    def barriers(self) -> Barriers:
        """The hard constraints that keep rows apart."""
        return (self.constraints if self.groups else self.given.without_links()).barriers

    @property
    def n_hubs(self) -> int:
        """The must-link groups of several rows that complete link finds shortcuts through."""
        if not self.groups or self.method != "complete":
            return 0
        return int(np.count_nonzero(np.bincount(self.groups.of_row) > 1))

    def check_penalty(self, penalty: float, scale: float) -> None:
        """Refuse a soft penalty that would overflow in sums of ``2 * scale`` times its size."""
        weights = np.concatenate([self.constraints.must_weights, self.constraints.cannot_weights])
        largest = penalty * float(weights.max(initial=1))
        if self.constraints.has_links and largest * 2 * max(scale, 1) == np.inf:
            raise ValueError(
                f"penalty={penalty:g}, times the weights, is too large to add up in floating "
                "point. For constraints that are never broken, use penalty=np.inf."
            )


def make_rules(method: str, penalty: float | None, given: Constraints) -> Rules:
    if method != "average" or penalty == np.inf:
        return Rules(method, given, given, must_link_groups(given))
    if given.hard_part().has_links:
        raise ValueError(
            "A pair has the weight inf, but average link with a finite penalty can break any pair. "
            "Use penalty=np.inf to make them all hard, or GuidedEAC to mix hard and soft pairs."
        )
    return Rules(method, given, given.without_links() if penalty == 0 else given, None)
