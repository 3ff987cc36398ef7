import pytest

from eacc._core.simd import cpu


@pytest.fixture(params=cpu.SUPPORTED)
def instruction_set(request):
    """Run the test once on each instruction set that this machine has."""
    with cpu.using(request.param):
        yield request.param
