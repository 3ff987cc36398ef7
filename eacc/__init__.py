"""Evidence accumulation clustering with must-links, cannot-links and partial labels."""

from eacc._core.groups import ConstraintConflict
from eacc._core.scores import consistency_index, violations
from eacc._evidence import confidence

__all__ = ["ConstraintConflict", "confidence", "consistency_index", "violations"]
