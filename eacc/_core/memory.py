"""Refuse work that cannot fit, before the system grants the memory and then kills the process."""

import ctypes
import math
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import psutil

# Only Linux has these. Elsewhere they read as empty, which sets no limit.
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
    return min(psutil.virtual_memory().available, *_ulimit_room(), *_container_room())


def _ulimit_room() -> Iterator[float]:
    for cap, used in ("Max address space", "VmSize:"), ("Max data size", "VmData:"):
        limit = _field(_PROC / "self/limits", cap, math.inf)
        yield limit - 1024 * _field(_PROC / "self/status", used, 0)


def _container_room() -> Iterator[float]:
    """Room in each control group above this process. File cache gives way, so it is not counted."""
    for line in _read(_PROC / "self/cgroup").splitlines():
        _, controllers, own = line.split(":", 2)
        if not controllers:  # version 2, which all but stops a process above memory.high
            mounts, limits, uses = [_CGROUP], ["memory.max", "memory.high"], ["anon", "shmem"]
        elif "memory" in controllers.split(","):  # version 1, mounted as "cpu,memory", say
            mounts = list(_CGROUP.glob("*memory*"))
            limits, uses = ["memory.limit_in_bytes"], ["total_rss", "total_shmem"]
        else:
            continue
        group = Path(own.lstrip("/"))
        for folder in (mount / level for mount in mounts for level in (group, *group.parents)):
            limit = min(_field(folder / name, "", math.inf) for name in limits)
            yield limit - sum(_field(folder / "memory.stat", name, 0) for name in uses)


def _field(path: Path, name: str, default: float) -> float:
    """The number that follows ``name`` at the start of a line."""
    match = re.search(rf"^{name}\s*(\d+)", _read(path), re.MULTILINE)
    return int(match[1]) if match else default


def _read(path: Path) -> str:
    """The names of processes and groups are bytes, which need not be valid text."""
    return os.fsdecode(path.read_bytes()) if os.access(path, os.R_OK) else ""


def return_freed_memory() -> None:
    """glibc keeps what a thread has freed for that thread, where no later step can use it."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
