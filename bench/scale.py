"""Time and peak memory against rows. Each case runs in a process of its own."""

import time
import warnings
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from datasets import Labelled, load, nine_blobs, some_labels, some_pairs
from measure import best_time, best_times, in_fresh_process, print_table, seconds
from numpy.typing import NDArray
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from cnbc import CNBC
from eacc import EAC, _eac, cut, linkage, violations

Row = list[object]

# The functions that the estimator calls for each stage.
STAGES = {
    "Ensemble": ["kmeans_ensemble", "table_ensemble"],
    "Co-association": ["accumulate"],
    "Linkage": ["consensus"],
}


def duplicates(n: int) -> Labelled:
    X, y = nine_blobs(1000)
    rows = np.random.default_rng(0).integers(1000, size=n)
    return X[rows], y[rows]


def separate_groups(n: int) -> Labelled:
    rng = np.random.default_rng(0)
    y = rng.integers(n // 200, size=n)
    return 100 * np.column_stack(np.divmod(y, 70)) + rng.normal(size=(n, 2)), y


def own_ensemble(n: int) -> Labelled:
    """A table of 50 partitions of the nine blobs, whose rows are in random order."""
    X, y = nine_blobs(n)
    return np.ascontiguousarray(EAC(n_partitions=50, random_state=0).fit(X).partitions_), y


DATA = {
    "nine blobs": nine_blobs,
    "1,000 distinct": duplicates,
    "groups of 200": separate_groups,
    "own ensemble": own_ensemble,
}


def constraints(kind: str, y: NDArray[np.intp]) -> dict[str, Any]:
    if kind == "10% labels":
        return {"partial_labels": some_labels(y)}
    return some_pairs(y, len(y) // 10) if kind == "n/10 pairs" else {}


def watch_stages() -> Counter[str]:
    """Add up the seconds that this process spends in each stage from now on."""
    spent: Counter[str] = Counter()

    def timed(stage: str, function: Callable[..., Any], *args: Any, **options: Any) -> Any:
        start = time.perf_counter()
        result = function(*args, **options)
        spent[stage] += time.perf_counter() - start
        return result

    for stage, names in STAGES.items():
        for name in names:
            setattr(_eac, name, partial(timed, stage, getattr(_eac, name)))
    return spent


def _fit_eac(data: str, n: int, method: str, kind: str) -> tuple[float, Row]:
    X, y = DATA[data](n)
    ensemble = "labels" if data == "own ensemble" else "kmeans"
    model = EAC(y.max() + 1, linkage=method, ensemble=ensemble, random_state=0)
    spent = watch_stages()
    warnings.filterwarnings("ignore", "A clustering with n_clusters")  # it is scored as it stands
    total, _ = best_time(partial(model.fit, X, **constraints(kind, y)), repeats=1)
    score = adjusted_rand_score(y, model.labels_)
    return total, [*(seconds(spent[stage]) for stage in STAGES), f"{score:.2f}"]


def _fit_cnbc(data: str, n: int, defer: str, kind: str) -> tuple[float, Row]:
    X, y = DATA[data](n)
    answers = constraints(kind, y)
    total, found = best_time(lambda: CNBC(defer=defer, assign_noise=True).fit_predict(X, **answers))
    assert not any(map(len, violations(found, **answers)))
    return total, [f"{adjusted_rand_score(y, found):.2f}"]


def growth(
    fit: Callable[..., tuple[float, Row]], cases: list[tuple[str, str, str]], quick: bool
) -> Iterator[Row]:
    """Each case at ten times the size too, with the details of the larger run."""
    small = 10_000 if quick else 100_000
    for data, method, kind in cases:
        (before, _), _ = in_fresh_process(fit, data, small, method, kind)
        (after, details), peak = in_fresh_process(fit, data, 10 * small, method, kind)
        times = [seconds(before), seconds(after), f"{after / before:.1f}×"]
        yield [data, method, kind, *times, f"{peak:.2f} GB", *details]


def _header(method: str, quick: bool) -> list[str]:
    sizes = ["10,000", "100,000"] if quick else ["100,000", "1,000,000"]
    return ["Data          ", method, "Constraints", *sizes, "Growth", "Peak memory"]


def eac(options: Namespace) -> None:
    cases = [
        *(("nine blobs", "average", kind) for kind in ["none", "10% labels", "n/10 pairs"]),
        *(("nine blobs", "single", kind) for kind in ["10% labels", "n/10 pairs"]),
        *((data, "average", "10% labels") for data in list(DATA)[1:]),
    ]
    print_table(
        "EAC.fit by rows, run once, and the stages of the larger fit",
        [*_header("Linkage", options.quick), *STAGES, "Adjusted Rand"],
        growth(_fit_eac, cases, options.quick),
    )


def cnbc(options: Namespace) -> None:
    cases = [
        *(("nine blobs", "cluster", kind) for kind in ["none", "10% labels", "n/10 pairs"]),
        ("nine blobs", "neighborhood", "10% labels"),
        *((data, "cluster", "10% labels") for data in list(DATA)[1:3]),
    ]
    print_table(
        "CNBC(assign_noise=True).fit by rows, best of three",
        [*_header("defer       ", options.quick), "Adjusted Rand"],
        growth(_fit_cnbc, cases, options.quick),
    )


def _link_records(n: int, method: str, penalty: float | None) -> Row:
    """Entities of four records, with five candidate pairs a record: mostly false, some true."""
    rng = np.random.default_rng(0)
    place = rng.permutation(n).astype(np.int32)  # records are in no useful order
    first = np.arange(n).repeat(5)
    steps = np.column_stack(
        [np.tile([1, 2, 3], (n, 1)), rng.integers([4, 99], [99, n // 2], (n, 2))]
    )
    second = (first + steps.ravel()) % n
    distances = rng.uniform(0, 0.55, 5 * n) + 0.45 * (first // 4 != second // 4)
    matrix = sparse.coo_array((distances, (place[first], place[second])), shape=(n, n))
    asked = rng.choice(5 * n, n // 10, replace=False)
    pairs, same = np.column_stack(matrix.coords)[asked], (first // 4 == second // 4)[asked]
    answers = {"must_link": pairs[same], "cannot_link": pairs[~same]}
    del first, second, steps

    link = partial(linkage, matrix, method, "precomputed", penalty=penalty, missing=1, **answers)
    total, Z = best_time(link, repeats=1)
    found = cut(Z, height=0.45)
    broken = sum(map(len, violations(found, **answers)))
    return [seconds(total), f"{adjusted_rand_score(np.arange(n) // 4, found[place]):.3f}", broken]


def records(options: Namespace) -> None:
    n = 100_000 if options.quick else 1_000_000

    def row(name: str, method: str, penalty: float | None) -> Row:
        figures, peak = in_fresh_process(_link_records, n, method, penalty)
        return [name, *figures, f"{peak:.2f} GB"]

    print_table(
        f"eacc.linkage on {n:,} records, {5 * n:,} candidate pairs and {n // 10:,} constraints",
        ["Method      ", "Time", "Adjusted Rand", "Broken constraints", "Peak memory"],
        [
            row("average", "average", None),
            row("hard average", "average", np.inf),
            row("single", "single", None),
        ],
    )


def threads(options: Namespace) -> None:
    name = "pendigits" if options.data else "digits"
    X, _ = load(name, options.data)
    one, two = best_times([partial(EAC(10, n_jobs=n, random_state=0).fit, X) for n in (1, 2)], 5)
    print_table(
        "EAC.fit on two threads",
        ["Data", "One thread", "Two threads", "Speed-up"],
        [[name, seconds(one), seconds(two), f"{one / two:.2f}×"]],
    )


PARTS = {"eac": eac, "cnbc": cnbc, "records": records, "threads": threads}
