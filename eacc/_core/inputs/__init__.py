"""Features, distances, labels and pairs, each read in one place."""
