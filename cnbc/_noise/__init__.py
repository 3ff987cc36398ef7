"""Giving noise rows a cluster."""
