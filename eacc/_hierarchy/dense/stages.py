"""Moved."""

from eacc._hierarchy.dense.matrix import require_condensed  # noqa: F401
