"""Inputs that are hard on time, each at two sizes: ``python bench/run.py faults``."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from measure import best_time, best_times, print_table, seconds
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
    no_pairs = sparse.csr_array((n, n))
    return partial(
        refused, ConstraintConflict, linkage, no_pairs, "single", "precomputed", missing=1, **links
    )


def labelled_repeats(n: int) -> Work:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50, 2))[rng.integers(50, size=n)]
    known = np.where(rng.random(n) < 0.3, rng.integers(n // 20, size=n), -1)
    return partial(EAC(n // 20, random_state=0).fit, X, partial_labels=known)


def star(n: int) -> Work:
    ends = np.zeros(n - 1, dtype=int), np.arange(1, n)
    matrix = sparse.coo_array((np.random.default_rng(0).random(n - 1), ends), shape=(n, n))
    return partial(linkage, matrix, metric="precomputed", missing=1)


def too_many_rows(n: int) -> Work:
    matrix = sparse.coo_array(([0.5], ([0], [1])), shape=(n, n))
    return partial(refused, MemoryError, linkage, matrix, metric="precomputed", missing=1)


def refused(error: type[Exception], function: Callable, *args: object, **options: object) -> None:
    try:
        function(*args, **options)
    except error:
        return
    raise AssertionError(f"{function.__name__} raised no {error.__name__}.")


CASES: dict[str, tuple[Callable[[int], Work], int]] = {
    "consistency_index, n/5 classes, half random": (partial(many_classes, share_random=0.5), 10**5),
    "consistency_index, n/5 classes, all random": (partial(many_classes, share_random=1), 10**5),
    "Conflict along a chain of n must-links": (long_conflict, 20_000),
    "Soft EAC, 50 distinct rows, n/20 classes": (labelled_repeats, 12_000),
    "Sparse average link on a star": (star, 20_000),
    "MemoryError for sparse linkage of n rows": (too_many_rows, 2 * 10**8),
}


def growth(options: Namespace) -> None:
    def rows() -> Iterator[list[object]]:
        for name, (prepare, n) in CASES.items():
            n = n // 10 if options.quick and prepare is not too_many_rows else n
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


PARTS = {"growth": growth, "neighborhoods": wide_neighborhoods}
