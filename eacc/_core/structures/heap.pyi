# Used only from Cython, through heap.pxd.
