"""Heap, selection, sorting, union-find and equal rows: one of each."""
