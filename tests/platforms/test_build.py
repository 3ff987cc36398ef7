"""The kernels were built with vector loops, and run the widest that the CPU has."""

import os
import subprocess
import sys
import sysconfig

import pytest
from numpy._core._multiarray_umath import __cpu_features__ as FEATURES

from eacc._core.simd import cpu

# Set it to test a build that is meant to have none: with MSVC, or with -DEACC_PLAIN_C.
PLAIN = os.environ.get("EACC_EXPECT_PLAIN_C") == "1"


def test_the_widest_instruction_set_is_in_use():
    needs = {
        "avx2": ["AVX2", "FMA3"],
        "avx512": ["AVX512F", "AVX512DQ", "AVX512BW", "AVX512VL"],
        "avx512vnni": ["AVX512F", "AVX512VNNI"],
        "dotprod": ["ASIMDDP"],
    }
    present = [name for name, features in needs.items() if all(map(FEATURES.get, features))]
    assert cpu.VECTORIZED is not PLAIN
    assert list(cpu.SUPPORTED) == ["baseline", *([] if PLAIN else present)]
    assert cpu.instruction_set() == len(cpu.SUPPORTED) - 1


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="has a global lock")
def test_importing_the_kernels_leaves_the_global_lock_off():
    script = "import sys, eacc, cnbc; sys.exit(sys._is_gil_enabled())"
    subprocess.run([sys.executable, "-c", script], check=True)
