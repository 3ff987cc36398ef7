"""The memory guard, on made-up /proc and control-group files."""

from types import SimpleNamespace

import psutil
import pytest

from eacc._core import memory

GB = 10**9


@pytest.mark.parametrize(
    ("files", "room"),
    [
        ({}, 10 * GB),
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
        (
            {
                "proc/self/cgroup": "0::/",
                "cgroup/memory.max": f"{8 * GB}",
                "cgroup/memory.high": f"{6 * GB}",
                "cgroup/memory.stat": f"anon {GB}\nfile {3 * GB}\nshmem_thp 7\nshmem {2 * GB}",
            },
            3 * GB,
        ),
        (
            {
                "proc/self/cgroup": "4:memory,cpu:/job\n0::/job",
                "cgroup/cpu,memory/job/memory.limit_in_bytes": f"{5 * GB}",
                "cgroup/cpu,memory/job/memory.stat": f"total_rss {GB}\ntotal_shmem {2 * GB}",
            },
            2 * GB,
        ),
    ],
    ids=["machine", "ulimit", "v2", "v1", "v2 high and shared", "v1 joint mount and shared"],
)
def test_the_tightest_limit_counts(tmp_path, monkeypatch, files, room):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    machine = SimpleNamespace(total=16 * GB, available=10 * GB)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: machine)
    monkeypatch.setattr(memory, "_PROC", tmp_path / "proc")
    monkeypatch.setattr(memory, "_CGROUP", tmp_path / "cgroup")
    memory.require_memory(room, "The job", "Do less.")
    with pytest.raises(MemoryError, match=r"The job needs [\d.]+ GB, but .* Do less"):
        memory.require_memory(room + 1, "The job", "Do less.")


def test_this_machine_has_some_room_but_not_all():
    assert 0 < memory.available_memory() < psutil.virtual_memory().total


def test_a_process_name_cut_within_a_letter(tmp_path, monkeypatch):
    (tmp_path / "self").mkdir()
    (tmp_path / "self/limits").write_text("Max address space  3048000")
    name = "кластеризация".encode()[:15]
    (tmp_path / "self/status").write_bytes(b"Name:\t" + name + b"\nVmSize:  2000 kB")
    monkeypatch.setattr(memory, "_PROC", tmp_path)
    assert memory.available_memory() == 10**6
