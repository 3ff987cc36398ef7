"""Inputs that are hard on time or memory, each at two sizes: ``python bench/run.py faults``."""

import re
import resource
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from measure import best_time, best_times, in_fresh_process, print_table, seconds
from scipy import sparse

from cnbc import CNBC, NBC
from eacc import EAC, ConstraintConflict, consistency_index, linkage

Work = Callable[[], object]


def many_classes(n: int, share_random: float) -> Work:
    rng = np.random.default_rng(0)
    true, noise = rng.integers(n // 5, size=(2, n))
    return partial(consistency_index, true, np.where(rng.random(n) < share_random, noise, true))


def long_conflict(n: int) -> Work:
    rows = np.arange(n)
    links = {
        "must_link": np.column_stack([rows[:-1], rows[1:]]),
        "cannot_link": rows.reshape(2, -1).T,
    }

    def work() -> None:
        with suppress(ConstraintConflict):
            linkage(sparse.csr_array((n, n)), "single", "precomputed", missing=1, **links)
            raise AssertionError("The conflict was not found.")

    return work


def labelled_repeats(n: int) -> Work:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50, 2))[rng.integers(50, size=n)]
    known = np.where(rng.random(n) < 0.3, rng.integers(n // 20, size=n), -1)
    return partial(EAC(n // 20, random_state=0).fit, X, partial_labels=known)


def star(n: int) -> Work:
    ends = np.zeros(n - 1, dtype=int), np.arange(1, n)
    matrix = sparse.coo_array((np.random.default_rng(0).random(n - 1), ends), shape=(n, n))
    return partial(linkage, matrix, metric="precomputed", missing=1)


def entities(n: int) -> Work:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n // 4, 8)).repeat(4, axis=0) + rng.normal(0, 0.25, (n, 8))
    return partial(EAC(n // 4, random_state=0).fit, X, sources=np.arange(n) % 4)


def teams(n: int) -> Work:
    model = EAC(n // 10, min_cluster_size=10, max_cluster_size=10, random_state=0)
    return partial(model.fit, np.random.default_rng(0).random((n, 2)))


def too_many_rows(n: int) -> Work:
    matrix = sparse.coo_array(([0.5], ([0], [1])), shape=(n, n))
    return partial(linkage, matrix, metric="precomputed", missing=1)


def many_groups(n: int) -> Work:
    X = np.random.default_rng(0).random((n, 2))
    return partial(linkage, X, "complete", must_link=np.arange(n).reshape(-1, 2))


def many_cannot_links(n: int) -> Work:
    rng = np.random.default_rng(0)
    pairs = 2 * rng.integers(10_000, size=(n, 2)) + [0, 1]
    return partial(CNBC().fit, rng.random((20_000, 2)), cannot_link=pairs)


CASES: dict[str, tuple[Callable[[int], Work], int]] = {
    "consistency_index, n/5 classes, half random": (partial(many_classes, share_random=0.5), 10**5),
    "consistency_index, n/5 classes, all random": (partial(many_classes, share_random=1), 10**5),
    "Conflict along a chain of n must-links": (long_conflict, 20_000),
    "Soft EAC, 50 distinct rows, n/20 classes": (labelled_repeats, 12_000),
    "Sparse average link on a star": (star, 20_000),
    "EAC, n/4 entities from four sources": (entities, 1200),
    "EAC, equal clusters of ten": (teams, 1000),
}
OVERSIZED = {
    "Sparse linkage, n rows and one entry": (too_many_rows, 2 * 10**7, 2 * 10**8),
    "Complete link, n/2 must-link groups": (many_groups, 7000, 70_000),
    "CNBC, n cannot-links": (many_cannot_links, 1_800_000, 18_000_000),
}


def growth(options: Namespace) -> None:
    def rows() -> Iterator[list[object]]:
        for name, (prepare, n) in CASES.items():
            n = n // 10 if options.quick else n
            small, large = (best_time(prepare(size), 2)[0] for size in (n, 10 * n))
            yield [name, f"{n:,}", seconds(small), seconds(large), f"{large / small:.1f}×"]

    print_table(
        "Ten times the rows", ["Input".ljust(44), "n", "n rows", "10n rows", "Ratio"], rows()
    )


def wide_neighborhoods(options: Namespace) -> None:
    def rows() -> Iterator[list[object]]:
        for n in (1000, 2000) if options.quick else (5000, 10_000):
            rng = np.random.default_rng(0)
            X = rng.normal(size=(n, 2))
            known = np.where(np.arange(n) < 100, X[:, 0] > 0, -1)
            fits = [partial(NBC(n // 5).fit, X), partial(CNBC(n // 5).fit, X, partial_labels=known)]
            plain, constrained = best_times(fits, 2)
            yield [f"{n:,}", seconds(plain), seconds(constrained), f"{constrained / plain:.1f}×"]

    print_table("n/5 neighbours, 100 labels", ["n", "NBC", "CNBC", "Ratio"], rows())


def under_a_cap(prepare: Callable[[int], Work], n: int) -> str:
    """What becomes of the work with 250 MB of address space to spare. Linux only."""
    work = prepare(n)
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + 250_000_000, resource.RLIM_INFINITY))
    start, outcome = time.perf_counter(), "done"
    try:
        work()
    except MemoryError as error:
        needed = re.search(r"needs \S+ GB", str(error))
        outcome = needed[0] if needed else "FAILED PART-WAY"
    return f"n = {n:,}: {outcome}, after {seconds(time.perf_counter() - start)}"


def memory(options: Namespace) -> None:
    rows = (
        [name, *(in_fresh_process(under_a_cap, prepare, n)[0] for n in sizes)]
        for name, (prepare, *sizes) in OVERSIZED.items()
    )
    print_table("With 250 MB free", ["Input".ljust(36), "Smaller".ljust(48), "Larger"], rows)


PARTS = {"growth": growth, "memory": memory, "neighborhoods": wide_neighborhoods}
