"""Linkages on a condensed matrix."""
