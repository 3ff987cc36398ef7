"""Which instruction set the vector loops run on."""

from contextlib import contextmanager

cdef extern from "isa.h":
    int widest_isa()

SUPPORTED = ("baseline", "avx2", "avx512")[: widest_isa() + 1]

cdef int current = widest_isa()


def instruction_set():
    """The value that kernels pass to ``DISPATCH``: an index into ``SUPPORTED``."""
    return current


@contextmanager
def using(name):
    """Run the whole process on another of the ``SUPPORTED`` sets, for tests and benchmarks."""
    global current
    previous, current = current, SUPPORTED.index(name)
    try:
        yield
    finally:
        current = previous
