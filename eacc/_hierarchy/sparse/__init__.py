"""Linkages on a sparse graph."""
