"""Merges for which there is no evidence."""
