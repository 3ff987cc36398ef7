"""Build every ``.pyx`` file as one extension. All other settings are in pyproject.toml."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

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
    "freethreading_compatible": True,
}

# One wheel serves Python 3.11 and later. Free-threaded Python has no such stable ABI.
STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")

# -O2 leaves the loops unvectorised, and contraction would make results depend on the CPU.
GNU_FLAGS = ["-O3", "-ffp-contract=off", "-g1" if CHECKED else "-g0"]
MSVC_FLAGS = ["/O2", "/fp:strict", "/std:c11"]

# EACC_ZIG_TARGET=x86_64-windows-gnu, say, compiles with the clang in the package ziglang.
# EACC_TARGET_PYTHON is the prefix of the Python to compile for, if it is not this one.
ZIG_TARGET = os.environ.get("EACC_ZIG_TARGET", "")
TARGET_PYTHON = Path(os.environ.get("EACC_TARGET_PYTHON", sys.base_prefix))


class BuildKernels(build_ext):
    """Chooses the flags by compiler."""

    def build_extension(self, ext: Extension) -> None:
        msvc = self.compiler.compiler_type == "msvc"
        ext.extra_compile_args = MSVC_FLAGS if msvc else GNU_FLAGS
        super().build_extension(ext)


class BuildKernelsWithZig(build_ext):
    """Compiles for any system, and gives Windows the vector loops that MSVC cannot compile."""

    def get_ext_filename(self, fullname: str) -> str:
        filename = super().get_ext_filename(fullname)
        return filename.replace(".abi3.so", ".pyd") if "windows" in ZIG_TARGET else filename

    def build_extension(self, ext: Extension) -> None:
        module = Path(self.get_ext_fullpath(ext.name))
        module.parent.mkdir(parents=True, exist_ok=True)
        headers = next(TARGET_PYTHON.glob("include/**/Python.h")).parent
        flags = [*GNU_FLAGS, "-fwrapv", "-DNDEBUG", "-shared", "-s"]
        flags += [f"-D{name}={value}" for name, value in ext.define_macros]
        flags += [f"-I{folder}" for folder in (*ext.include_dirs, headers)]
        if "windows" in ZIG_TARGET:
            flags += ["-DMS_WIN64", str(TARGET_PYTHON / "libs/python3.lib")]
        elif "macos" in ZIG_TARGET:
            flags += ["-undefined", "dynamic_lookup"]
        zig = [sys.executable, "-m", "ziglang", "cc", "-target", ZIG_TARGET]
        subprocess.run([*zig, *ext.sources, *flags, "-o", module], check=True)
        module.with_suffix(".lib").unlink(missing_ok=True)  # Windows's import library


def extension(name: str, sources: list[Path]) -> Extension:
    folders = [*(source.parent for source in sources), Path("eacc/_core/simd")]
    return Extension(
        name,
        [str(source) for source in sources],
        include_dirs=[str(folder) for folder in folders],
        depends=[str(header) for folder in folders for header in folder.glob("*.h")],
        define_macros=[("Py_LIMITED_API", "0x030B0000")] if STABLE_ABI else [],
        py_limited_api=STABLE_ABI,
    )


kernels = [
    extension(".".join(source.with_suffix("").parts), [source])
    for package in PACKAGES
    for source in sorted(package.rglob("*.pyx"))
]
setup(
    ext_modules=cythonize(
        [extension(SHARED, []), *kernels],
        compiler_directives=DIRECTIVES,
        shared_utility_qualified_name=SHARED,
        build_dir="build/checked" if CHECKED else "build/cython",
    ),
    cmdclass={"build_ext": BuildKernelsWithZig if ZIG_TARGET else BuildKernels},
    options={
        "build_ext": {"parallel": os.cpu_count()},
        "bdist_wheel": {"py_limited_api": "cp311"} if STABLE_ABI else {},
    },
)
