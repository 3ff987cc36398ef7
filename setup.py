"""Build every ``.pyx`` file as one extension. All other settings are in pyproject.toml."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

PACKAGES = [Path("eacc"), Path("cnbc")]

# Cython's memoryview code goes into this one module, which makes each kernel five times smaller.
SHARED = "eacc._core.cython_utilities"

# EACC_CHECKED=1 turns Cython's bounds and initialisation checks back on.
CHECKED = os.environ.get("EACC_CHECKED") == "1"
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
}

# -O2 leaves the loops unvectorised, and contraction would make results depend on the CPU.
FLAGS = ["/O2"] if sys.platform == "win32" else ["-O3", "-ffp-contract=off"]
if not CHECKED and sys.platform != "win32":
    FLAGS.append("-g0")


def extension(source: Path) -> Extension:
    folders = [source.parent, Path("eacc/_core/simd")]
    return Extension(
        ".".join(source.with_suffix("").parts),
        [str(source)],
        include_dirs=[str(folder) for folder in folders],
        depends=[str(header) for folder in folders for header in folder.glob("*.h")],
        extra_compile_args=FLAGS,
    )


kernels = [extension(source) for package in PACKAGES for source in sorted(package.rglob("*.pyx"))]
setup(
    ext_modules=cythonize(
        [Extension(SHARED, [], extra_compile_args=FLAGS), *kernels],
        compiler_directives=DIRECTIVES,
        shared_utility_qualified_name=SHARED,
        build_dir="build/checked" if CHECKED else "build/cython",
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
