"""Which instruction set the vector loops run on."""

import warnings
from contextlib import contextmanager

cdef extern from "detect.h":
    const char *ISA_NAMES
    bint ISA_VECTORS
    int widest_isa()

# "baseline" is SSE2 or NEON, or plain C if the compiler had no vector extensions.
SUPPORTED = tuple(ISA_NAMES.decode().split()[: widest_isa() + 1])
VECTORIZED = ISA_VECTORS

if not VECTORIZED:
    warnings.warn(
        "eacc-cnbc was built without vector instructions, as it is with MSVC, so it is several "
        "times slower than it can be. Install a wheel, or see docs/platforms.md.",
        RuntimeWarning,
    )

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
