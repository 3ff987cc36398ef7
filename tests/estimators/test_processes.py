"""Threads, forks, Ctrl-C and memory caps. What could hang runs in a child, with a time limit."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from estimator_cases import ALL, X, answers, make

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses fork, signals or ulimit")

PRELUDE = """
import os, resource, signal, sys
import numpy as np
import cnbc  # before the folder of that name among the tests can hide it
sys.path.append("..")
from estimator_cases import *
from eacc import linkage
rng = np.random.default_rng(0)

def interrupt(work, after):
    # Both timers count processor time, so a busy machine sets off neither. The second has no
    # handler: it kills a process that has missed the first.
    signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, after)
    signal.setitimer(signal.ITIMER_PROF, after + 3)
    try:
        work()
    except KeyboardInterrupt:
        signal.setitimer(signal.ITIMER_PROF, 0)
    else:
        raise AssertionError("The work ended before it was interrupted.")
"""


def run(script):
    """The lines that the script prints."""
    command = [sys.executable, "-c", PRELUDE + script]
    done = subprocess.run(
        command, cwd=Path(__file__).parent, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, (done.stdout, done.stderr)
    return done.stdout.splitlines()


@pytest.mark.parametrize("name", ALL)
def test_fits_in_two_threads(name):
    def fit(n_jobs):
        return make(name, n_jobs=n_jobs).fit_predict(X, **answers(name))

    with ThreadPoolExecutor(2) as pool:
        np.testing.assert_array_equal(list(pool.map(fit, [2] * 4)), [fit(1)] * 4)


@linux_only
def test_fit_fork_fit():
    script = """
rows = rng.normal(size=(3000, 20))
def fit_all():
    known = np.where(np.arange(3000) < 50, rows[:, :3].argmax(axis=1), -1)
    models = [make(name, n_jobs=2).fit(rows, **answers(name, known)) for name in ALL]
    return [(model.labels_, model.predict(rows)) for model in models]
expected = fit_all()
if os.fork() == 0:
    signal.alarm(60)
    print(np.array_equal(fit_all(), expected), flush=True)
    os._exit(0)
os.wait()
"""
    assert run(script) == ["True"]


@linux_only
def test_ctrl_c_ends_a_long_fit_at_once():
    script = """
rows = rng.normal(size=(200_000, 40))
for name in ALL:
    for n_jobs in 1, 2:
        model = make(name, n_jobs=n_jobs, n_partitions=200)
        interrupt(lambda: model.fit(rows), after=0.4)
        print(hasattr(model, "n_features_in_"))
"""
    assert run(script) == ["False"] * 8


@linux_only
@pytest.mark.capped
def test_oversized_work_is_refused_under_a_cap():
    script = """
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + 10**9, resource.RLIM_INFINITY))
rows = rng.random((200_000, 2))
halves = rng.integers(2, size=(100_000, 30))
for work in [
    lambda: make("complete").fit(rows),
    lambda: make("EAC", n_partitions=5000).fit(rows),
    lambda: make("GuidedEAC", n_clusters=2000).fit(rows),
    lambda: EAC(ensemble="labels").fit(halves),
    lambda: EAC(ensemble="labels").fit(halves[:, :2]).coassociation(),
    lambda: NBC(20_000).fit(rows),
    lambda: linkage(rows[:20_000]),
]:
    try:
        work()
    except MemoryError as error:
        print(error)
"""
    messages = run(script)
    assert len(messages) == 7
    assert all("GB is available. " in message for message in messages), messages
