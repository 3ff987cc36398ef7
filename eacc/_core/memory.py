"""Refuse work that cannot fit, before Linux grants the memory and then kills the process."""

import math
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

_PROC = Path("/proc")
_CGROUP = Path("/sys/fs/cgroup")

# Below this, reading the limits would cost more than the work.
_SMALL = 32 * 2**20


def require_memory(n_bytes: float, what: str, advice: str) -> None:
    """Raise a ``MemoryError`` that gives the size and the advice, unless ``n_bytes`` more fit."""
    if n_bytes > _SMALL and n_bytes > (available := available_memory()):
        raise MemoryError(
            f"{what} needs {n_bytes / 1e9:,.2f} GB, but {max(available, 0) / 1e9:,.2f} GB "
            f"is available. {advice}"
        )


def available_memory() -> float:
    """Bytes that this process can still take, under the machine's, container's and ulimit caps."""
    if sys.platform == "win32":
        return math.inf  # Windows does not overcommit, so the allocation itself fails cleanly.
    if sys.platform != "linux":
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    machine = 1024 * _field(_PROC / "meminfo", "MemAvailable:", math.inf)
    return min(machine, *_ulimit_room(), *_container_room())


def _ulimit_room() -> Iterator[float]:
    for cap, used in ("Max address space", "VmSize:"), ("Max data size", "VmData:"):
        limit = _field(_PROC / "self/limits", cap, math.inf)
        yield limit - 1024 * _field(_PROC / "self/status", used, 0)


def _container_room() -> Iterator[float]:
    """Room in each control group above this process. File cache gives way, so it is not counted."""
    groups = _read(_PROC / "self/cgroup")
    for controller, limit, used in (
        ("", "memory.max", "anon"),  # version 2
        ("memory", "memory.limit_in_bytes", "total_rss"),  # version 1
    ):
        for own in re.findall(rf"^\d+:{controller}:/(.*)$", groups, re.MULTILINE):
            for group in (Path(own), *Path(own).parents):
                folder = _CGROUP / controller / group
                yield _field(folder / limit, "", math.inf) - _field(folder / "memory.stat", used, 0)


def _field(path: Path, name: str, default: float) -> float:
    """The number that follows ``name`` at the start of a line."""
    match = re.search(rf"^{name}\s*(\d+)", _read(path), re.MULTILINE)
    return int(match[1]) if match else default


def _read(path: Path) -> str:
    return path.read_text() if os.access(path, os.R_OK) else ""
