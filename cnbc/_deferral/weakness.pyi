# Used only from Cython; see _weakness.pxd.
