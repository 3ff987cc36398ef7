"""The memory guard, on made-up /proc and control-group files."""

import sys

import pytest

from eacc._core import memory

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's limits")

GB = 10**9


@pytest.mark.parametrize(
    ("files", "room"),
    [
        ({}, 1024 * 10**7),
        (
            {
                "proc/self/limits": f"Max data size  unlimited\nMax address space  {3 * GB}",
                "proc/self/status": "VmSize:  1000 kB",
            },
            3 * GB - 1_024_000,
        ),
        (
            {
                "proc/self/cgroup": "0::/pod/job",
                "cgroup/pod/job/memory.max": "max",
                "cgroup/pod/memory.max": f"{4 * GB}",
                "cgroup/pod/memory.stat": f"anon {GB}\nfile {2 * GB}",
            },
            3 * GB,
        ),
        (
            {
                "proc/self/cgroup": "5:cpu:/\n4:memory:/docker/hidden",
                "cgroup/memory/memory.limit_in_bytes": f"{2 * GB}",
                "cgroup/memory/memory.stat": f"rss 5\ntotal_rss {GB}",
            },
            GB,
        ),
    ],
    ids=["machine", "ulimit", "cgroup v2", "cgroup v1"],
)
def test_the_tightest_limit_counts(tmp_path, monkeypatch, files, room):
    for name, text in (files | {"proc/meminfo": "MemAvailable:  10000000 kB"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(memory, "_PROC", tmp_path / "proc")
    monkeypatch.setattr(memory, "_CGROUP", tmp_path / "cgroup")
    memory.require_memory(room, "The job", "Do less.")
    with pytest.raises(MemoryError, match=r"The job needs [\d.]+ GB, but .* Do less"):
        memory.require_memory(room + 1, "The job", "Do less.")
