"""Moved."""

from eacc._hierarchy.ties.breaking import Positions  # noqa: F401
