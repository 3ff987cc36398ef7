"""The neighbour graph of rows that are read a chunk at a time: a memory map or a Dask array."""
