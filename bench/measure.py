"""Timing, peak memory and tables."""

import importlib
import os
import platform
import re
import resource
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from importlib import metadata
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar
from unittest.mock import patch

from eacc._core.simd import cpu

T = TypeVar("T")

PACKAGES = """eacc-cnbc numpy scipy scikit-learn rtree dask fastcluster faiss-cpu quitefastmst evoc
cleanlab genieclust pynndescent umap-learn k-means-constrained""".split()


def best_time(call: Callable[[], T], repeats: int = 3) -> tuple[float, T]:
    """The shortest of several runs in seconds, and the last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times), result


def best_times(calls: Sequence[Callable[[], object]], repeats: int = 3) -> list[float]:
    """The calls take turns, so that a slow spell of the machine spoils no ratio."""
    rounds = [[best_time(call, 1)[0] for call in calls] for _ in range(repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]


def in_fresh_process(function: Callable[..., T], *args: Any, threads: int = 1) -> tuple[T, float]:
    """Call a module-level function in a new interpreter; return its result and the peak GB.

    There, Numba, OpenMP and BLAS have so many ``threads``.
    """
    limits = {f"{name}_NUM_THREADS": str(threads) for name in ("NUMBA", "OMP", "OPENBLAS", "MKL")}
    with (
        patch.dict(os.environ, limits),
        ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool,
    ):
        return pool.submit(_with_peak, function, *args).result()


def _with_peak(function: Callable[..., T], *args: Any) -> tuple[T, float]:
    return function(*args), peak_gb()


def peak_gb() -> float:
    """The most resident memory that this process has held, interpreter and data included."""
    if sys.platform == "linux":  # where getrusage would include the parent's peak
        return int(_proc_field("self/status", "VmHWM").split()[0]) * 1024 / 1e9
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e9


def peer(name: str) -> ModuleType | None:
    """An optional peer, or None with a note."""
    if find_spec(name):
        return importlib.import_module(name)
    print(f"\n{name} is not installed, so it is left out. See docs/benchmarks.md.")
    return None


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is ready."""
    print(f"\n## {title}\n")
    _print_row(header, header)
    _print_row(["-" * max(len(name), 10) for name in header], header)
    for row in rows:
        _print_row(row, header)


def _print_row(cells: Sequence[object], header: Sequence[str]) -> None:
    padded = (str(cell).ljust(max(len(name), 10)) for cell, name in zip(cells, header, strict=True))
    print("| " + " | ".join(padded) + " |", flush=True)


def seconds(value: float) -> str:
    return f"{value * 1000:.3g} ms" if value < 0.9995 else f"{value:,.{2 if value < 100 else 0}f} s"


def environment() -> str:
    """The hardware and versions behind the figures."""
    installed = {found.name.lower().replace("_", "-"): found for found in metadata.distributions()}
    versions = [f"{name} {installed[name].version}" for name in PACKAGES if name in installed]
    processor = _proc_field("cpuinfo", "model name") or platform.machine()
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
    return (
        f"{processor}, {os.cpu_count()} cores, {cpu.SUPPORTED[cpu.instruction_set()]}, "
        f"{memory:.0f} GB, {platform.system()}\n"
        f"Python {platform.python_version()}, {', '.join(versions)}"
    )


def _proc_field(file: str, name: str) -> str:
    text = Path("/proc", file).read_text(errors="replace") if sys.platform == "linux" else ""
    match = re.search(rf"^{name}\s*:\s*(.*)", text, re.MULTILINE)
    return match[1] if match else ""
