"""Partitions grown from random seeds along the neighbour graph."""
