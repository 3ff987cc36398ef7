"""Neighbourhood-based clustering, with must-links, cannot-links and partial labels."""

from cnbc._cnbc import CNBC
from cnbc._nbc import NBC
from eacc import __version__ as __version__
from eacc._core.constraints.groups import ConstraintConflict
from eacc._core.scores import violations

__all__ = ["CNBC", "NBC", "ConstraintConflict", "violations"]
