"""Search in many dimensions: rows rounded to bytes rule out most pairs; the rest are measured."""
