# Used only from Cython; see weakness.pxd.
