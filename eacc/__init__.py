"""Evidence accumulation clustering with must-links, cannot-links and partial labels."""

from eacc._core.groups import ConstraintConflict
from eacc._core.scores import consistency_index, violations
from eacc._eac import EAC
from eacc._evidence import confidence
from eacc._hierarchy import cut, linkage

__all__ = [
    "EAC",
    "ConstraintConflict",
    "confidence",
    "consistency_index",
    "cut",
    "linkage",
    "violations",
]
