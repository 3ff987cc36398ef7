"""Evidence accumulation clustering with must-links, cannot-links and partial labels."""

from eacc._core.groups import ConstraintConflict
from eacc._core.scores import consistency_index, violations

__all__ = ["ConstraintConflict", "consistency_index", "violations"]
