"""The former names of `parts`."""

from eacc._evidence.parts import Parts as Shares
from eacc._evidence.parts import find_parts as find_shares

__all__ = ["Shares", "find_shares"]
