"""Lloyd's k-means, for many partitions of the same rows."""
