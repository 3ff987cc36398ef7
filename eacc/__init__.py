"""Evidence accumulation clustering with must-links, cannot-links and partial labels."""

from eacc._acquisition import sample_pairs, sample_points
from eacc._collection import Collection
from eacc._core.constraints.groups import ConstraintConflict
from eacc._core.scores import consistency_index, match_labels, violations
from eacc._describe import describe
from eacc._eac import EAC
from eacc._evidence import confidence
from eacc._guided import GuidedEAC
from eacc._hierarchy import cut, linkage
from eacc._stability import stability

__version__ = "0.3.0"

__all__ = [
    "EAC",
    "Collection",
    "ConstraintConflict",
    "GuidedEAC",
    "confidence",
    "consistency_index",
    "cut",
    "describe",
    "linkage",
    "match_labels",
    "sample_pairs",
    "sample_points",
    "stability",
    "violations",
]
