"""Time and peak memory against rows. Each case runs in a process of its own."""

import importlib
import time
import warnings
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import starmap
from typing import Any

import numpy as np
from datasets import Labelled, answer_pairs, load, nine_blobs, some_labels, some_pairs
from measure import best_time, best_times, in_fresh_process, peak_gb, peer, print_table, seconds
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from cnbc import CNBC
from eacc import EAC, GuidedEAC, _eac, cut, linkage, violations

Row = list[object]

CHUNK = 10_000  # rows of embeddings that are generated at a time

# The functions that the estimator calls for each stage.
STAGES: dict[str, list[tuple[object, str]]] = {
    "Ensemble": [(_eac, "build_ensemble"), (_eac, "table_ensemble")],
    "Co-association": [(_eac, "accumulate")],
    "Linkage": [(_eac, "link_consensus")],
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
    return np.ascontiguousarray(
        EAC(ensemble="kmeans", n_partitions=50, random_state=0).fit(X).partitions_
    ), y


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


def watch_stages(clock: Callable[[], float] = time.perf_counter) -> Counter[str]:
    """Add up the seconds that this process spends in each stage from now on."""
    spent: Counter[str] = Counter()

    def timed(stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **options: Any) -> Any:
            start = clock()
            result = function(*args, **options)
            spent[stage] += clock() - start
            return result

        return call

    for stage, functions in STAGES.items():
        for owner, name in functions:
            setattr(owner, name, timed(stage, getattr(owner, name)))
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
        ("nine blobs", "single", "n/10 pairs"),
        *((data, "average", "10% labels") for data in DATA),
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


def candidate_pairs(n: int) -> tuple[sparse.coo_array, NDArray[np.intp]]:
    """Distances between five pairs a record, mostly false; and each row's record.

    Four consecutive records are one entity, but the rows are in no useful order.
    """
    rng = np.random.default_rng(0)
    row = rng.permutation(n).astype(np.int32)
    first = np.arange(n).repeat(5)
    steps = np.column_stack(
        [np.tile([1, 2, 3], (n, 1)), rng.integers([4, 99], [99, n // 2], (n, 2))]
    )
    second = (first + steps.ravel()) % n
    distances = rng.uniform(0, 0.55, 5 * n) + 0.45 * (first // 4 != second // 4)
    return sparse.coo_array((distances, (row[first], row[second])), shape=(n, n)), row.argsort()


def _link_records(n: int, method: str, penalty: float | None) -> Row:
    matrix, record = candidate_pairs(n)
    asked = np.random.default_rng(1).choice(5 * n, n // 10, replace=False)
    answers = answer_pairs(record // 4, np.column_stack(matrix.coords)[asked])
    link = partial(linkage, matrix, method, "precomputed", penalty=penalty, missing=1, **answers)
    total, Z = best_time(link, repeats=1)
    found = cut(Z, height=0.45)
    broken = sum(map(len, violations(found, **answers)))
    return [seconds(total), f"{adjusted_rand_score(record // 4, found):.3f}", broken]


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
    one, two = best_times(
        [partial(EAC(10, ensemble="kmeans", n_jobs=n, random_state=0).fit, X) for n in (1, 2)], 5
    )
    print_table(
        "EAC.fit on two threads",
        ["Data", "One thread", "Two threads", "Speed-up"],
        [[name, seconds(one), seconds(two), f"{one / two:.2f}×"]],
    )


def _fit_large(n: int) -> tuple[float, Row]:
    X, y = nine_blobs(n)
    spent, start = watch_stages(time.process_time), time.process_time()
    found = EAC(9, ensemble="kmeans", n_jobs=2, random_state=0).fit_predict(X)
    total = time.process_time() - start
    stages = [seconds(spent[stage]) for stage in STAGES]
    return total, [*stages, f"{adjusted_rand_score(y, found):.3f}"]


def ten_million(options: Namespace) -> None:
    def rows() -> Iterator[Row]:
        first = None
        for n in [10**4, 10**5] if options.quick else [10**6, 10**7]:
            (total, details), peak = in_fresh_process(_fit_large, n)
            first = first or total
            memory = [f"{peak:.2f} GB", f"{peak * 1e9 / n:,.0f}"]
            yield [f"{n:,}", seconds(total), f"{total / first:.1f}×", *memory, *details]

    print_table(
        "EAC.fit on nine blobs in 2-D, run once: processor time, summed over two threads",
        ["Rows", "Time", "Growth", "Peak memory", "Bytes a row", *STAGES, "Adjusted Rand"],
        rows(),
    )


def embedded_chunk(
    number: int, n_rows: int, n_features: int
) -> tuple[NDArray[np.float32], NDArray[np.intp]]:
    """Rows of 50 unit Gaussians on a 12-dimensional subspace, with a little noise off it."""
    shared, own = np.random.default_rng(0), np.random.default_rng([1, number])
    centres = 3 * shared.normal(size=(50, 12))
    axes = np.linalg.qr(shared.normal(size=(n_features, 12)))[0].T.astype(np.float32)
    y = own.integers(50, size=n_rows)
    X = own.random((n_rows, n_features), dtype=np.float32)
    X *= 0.1
    X += (centres[y] + own.normal(size=(n_rows, 12))).astype(np.float32) @ axes
    return X, y


@contextmanager
def _on_two_workers(n: int, n_features: int) -> Iterator[tuple[Any, NDArray[np.intp], Any]]:
    """A Dask array of generated rows, their classes, and the client of two workers of 2 GB."""
    import dask.array as da
    from distributed import Client, LocalCluster

    def features(block_id: tuple[int, int]) -> NDArray[np.float32]:
        return embedded_chunk(block_id[0], CHUNK, n_features)[0]

    chunks = (CHUNK,) * (n // CHUNK), (n_features,)
    X = da.map_blocks(features, chunks=chunks, meta=np.empty((0, 0), np.float32))
    y = np.concatenate([embedded_chunk(number, CHUNK, 12)[1] for number in range(n // CHUNK)])
    options: dict[str, Any] = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, memory_limit="2GB", **options) as cluster,
        Client(cluster) as client,
    ):
        yield X, y, client


def _fit_on_cluster(n: int) -> Row:
    with _on_two_workers(n, 1024) as (X, y, client):
        model = EAC(50, ensemble="graph", n_jobs=2, random_state=0)
        total, found = best_time(partial(model.fit_predict, X), repeats=1)
        workers = client.run(lambda: (time.process_time(), peak_gb())).values()
    busy = time.process_time() + sum(spent for spent, _ in workers)
    return [
        f"{X.nbytes / 1e9:.1f} GB",
        seconds(total),
        seconds(busy),
        f"{adjusted_rand_score(y, found):.3f}",
        f"{max(peak for _, peak in workers):.2f} GB",
    ]


def dask(options: Namespace) -> None:
    n = 50_000 if options.quick else 1_000_000
    figures, peak = in_fresh_process(_fit_on_cluster, n)
    print_table(
        f'EAC(ensemble="graph").fit on a Dask array of {n:,} × 1,024, on two workers of 2 GB',
        ["X", "Time", "Processor time", "Adjusted Rand", "Peak of a worker", "Peak of the caller"],
        [[*figures, f"{peak:.2f} GB"]],
    )


def _guide_on_cluster(n: int) -> Row:
    """The peak is read before the labels are scored, which takes memory of its own."""
    with _on_two_workers(n, 384) as (X, y, client):
        model, known = GuidedEAC(50, n_jobs=2, random_state=0), np.full(n, -1)
        fitting, _ = best_time(partial(model.fit, X), 1)

        def ask() -> None:
            asked = model.suggest_points(30)
            known[asked] = y[asked]
            model.recluster(partial_labels=known)

        asking, _ = best_time(ask, 1)
        predicting, found = best_time(lambda: model.predict(X[: n // 10]).compute(), 1)
        peaks = max(client.run(peak_gb).values()), peak_gb()
    scores = adjusted_rand_score(y, model.labels_), adjusted_rand_score(y[: n // 10], found)
    return [
        *map(seconds, [fitting, asking, predicting]),
        *(f"{score:.3f}" for score in scores),
        *(f"{peak:.2f} GB" for peak in peaks),
    ]


def guided_dask(options: Namespace) -> None:
    n = 100_000 if options.quick else 10_000_000
    header = ["Fit", "A round of 30 labels", "Predict a tenth", "Adjusted Rand", "Of predict"]
    print_table(
        f"GuidedEAC on a Dask array of {n:,} × 384, on two workers of 2 GB, run once",
        [*header, "Peak of a worker", "Peak of the caller"],
        [in_fresh_process(_guide_on_cluster, n)[0]],
    )


def _fit_generated(method: str, n: int, n_jobs: int) -> tuple[float, float, float]:
    """The time, the adjusted Rand index, and the peak GB beside X."""
    X, y = np.empty((n, 384), dtype=np.float32), np.empty(n, dtype=np.intp)
    for start in range(0, n, CHUNK):
        X[start : start + CHUNK], y[start : start + CHUNK] = embedded_chunk(start, CHUNK, 384)
    if method == "evoc":
        model = importlib.import_module("evoc").EVoC().fit(X[:5_000])
    else:
        model = GuidedEAC(50, n_jobs=n_jobs, random_state=0)
    total, _ = best_time(partial(model.fit, X), repeats=1)
    beside = peak_gb() - X.nbytes / 1e9
    return total, adjusted_rand_score(y, model.labels_), beside


def generated(options: Namespace) -> None:
    unit = 10_000 if options.quick else 100_000
    cases = [("GuidedEAC", unit), ("GuidedEAC", 3 * unit), ("GuidedEAC", 10 * unit)]
    cases[2:2] = [("evoc", 3 * unit)] if peer("evoc") else []

    def row(method: str, n: int) -> Row:
        total, score, beside = in_fresh_process(_fit_generated, method, n, 2, threads=2)[0]
        return [method, f"{n:,}", seconds(total), f"{score:.3f}", f"{beside:.2f} GB"]

    print_table(
        "Generated embeddings of 384 features in 50 clusters, on two threads, run once",
        ["Method", "Rows", "Time", "Adjusted Rand", "Peak beside X"],
        starmap(row, cases),
    )


def _blob_methods(n_clusters: int, n_jobs: int) -> dict[str, Any]:
    methods = {
        kind.__name__: kind(n_clusters, n_jobs=n_jobs, random_state=0) for kind in (GuidedEAC, EAC)
    }
    if genieclust := peer("genieclust"):
        methods["genieclust"] = genieclust.Genie(n_clusters)
    return methods


def _fit_blobs(n: int, n_jobs: int) -> list[Row]:
    """Each fit is of a clone, since genieclust keeps its tree for the same rows."""
    (X, y), methods, labels = nine_blobs(n), _blob_methods(9, n_jobs), {}

    def fit(name: str) -> None:
        labels[name] = clone(methods[name]).fit_predict(X)

    times = dict(zip(methods, best_times([partial(fit, name) for name in methods], 2), strict=True))
    return [
        [
            name,
            n_jobs,
            seconds(total),
            f"{total / times['genieclust']:.2f}×" if "genieclust" in times else "",
            f"{adjusted_rand_score(y, labels[name]):.3f}",
        ]
        for name, total in times.items()
    ]


def million(options: Namespace) -> None:
    n = 50_000 if options.quick else 1_000_000
    print_table(
        f"Whole fits on {n:,} rows of nine blobs in 2-D, best of two",
        ["Method", "Threads", "Time", "Over genieclust", "Adjusted Rand"],
        (row for t in (1, 2) for row in in_fresh_process(_fit_blobs, n, t, threads=t)[0]),
    )


def rare_group(options: Namespace) -> None:
    X, y = nine_blobs(50_000 if options.quick else 1_000_000)
    X[:50], y[:50] = 20 + np.random.default_rng(1).normal(size=(50, 2)) / 2, 9

    def row(name: str, model: Any) -> Row:
        labels = model.fit_predict(X)
        own = labels == np.bincount(labels[:50]).argmax()
        return [name, own[:50].sum(), own[50:].sum(), f"{adjusted_rand_score(y, labels):.3f}"]

    print_table(
        f"Ten clusters, where 50 of the {len(X):,} rows are a far group",
        ["Method", "Its rows in its cluster", "Other rows there", "Adjusted Rand"],
        starmap(row, _blob_methods(10, 2).items()),
    )


PARTS = {
    "eac": eac,
    "cnbc": cnbc,
    "records": records,
    "threads": threads,
    "ten-million": ten_million,
    "dask": dask,
    "million": million,
    "rare-group": rare_group,
    "generated": generated,
    "guided-dask": guided_dask,
}
