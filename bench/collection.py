"""A collection through four weeks of new rows, and what adding rows costs."""

import time
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from datasets import embeddings
from measure import best_time, print_table, seconds
from scale import embedded_chunk

from eacc import Collection, GuidedEAC, consistency_index

SETS = """banking77 stackoverflow banking_test@mpnet clinc150 stackexchange@mpnet
massive_intent@mpnet stackoverflow_test@mpnet""".split()
N_WEEKS, GROUP = 4, 30


def schedule(y: np.ndarray, seed: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """3,000 first rows and then 1,000 a week, or fewer of a small set, each with its new classes.

    Five classes are new each week, or a tenth of all if that is fewer. They come with 30 rows.
    """
    rng, sizes = np.random.default_rng(seed), np.bincount(y)
    count = min(5, len(sizes) // 10)
    late = rng.permutation(np.flatnonzero(sizes >= GROUP))[: N_WEEKS * count].reshape(N_WEEKS, -1)
    left, scale = rng.permutation(len(y)), min(1, len(y) * (1 - late.size / len(sizes)) / 7000)
    for week, new in enumerate([late[0, :0], *late]):
        groups = [left[y[left] == label][:GROUP] for label in new]
        size = int(scale * (1000 - GROUP * len(new) if week else 3000))
        rows = np.concatenate([left[~np.isin(y[left], late[max(week - 1, 0) :])][:size], *groups])
        left = rng.permutation(left[~np.isin(left, rows)])
        yield rng.permutation(rows), new


def four_weeks(name: str, folder: Path, seed: int) -> dict[str, float]:
    X, y = embeddings(name, folder, None)
    rng, weeks = np.random.default_rng(seed), schedule(y, seed)
    first, _ = next(weeks)
    estimator = GuidedEAC("auto", random_state=seed)
    rows, known = Collection(X[first], first, estimator), np.full(len(y), -1)

    def ask() -> None:
        asked = rows.suggest_points(30)
        known[asked] = y[asked]
        rows.label(dict(zip(asked, y[asked], strict=True)))

    for _ in range(8):
        ask()
    result = dict.fromkeys(["new", "found", "opened", "false", "moved by add"], 0.0)
    missed = np.empty(0, np.intp)  # a cluster for one of these is late, but not false
    for added, new in weeks:
        before = rows.assignments()
        opened = rows.add(X[added], added).opened
        result["moved by add"] += np.sum(rows.assignments(before.id).cluster != before.cluster)
        clusters = rows.assignments(added).cluster
        waiting = np.r_[new, missed]
        counts = [[np.sum(y[added][clusters == c] == k) for k in waiting] for c in opened]
        counts, sizes = np.reshape(counts, (-1, len(waiting))), np.bincount(clusters)[opened]
        found = (4 * counts > sizes[:, None] + GROUP).any(axis=0)  # F1 over 0.5
        missed = waiting[~found]
        result["new"] += len(new)
        result["found"] += found[: len(new)].sum()
        result["opened"] += len(opened)
        result["false"] += np.sum(2 * counts.sum(axis=1) <= sizes)
        rows.remove(rng.choice(rows.assignments().id, 50, replace=False))
        ask()

    result["moved"] = 100 * len(rows.refit().moved) / len(rows)
    end = rows.assignments()
    fresh = estimator.set_params(error_rate=0).fit(X[end.id], partial_labels=known[end.id]).labels_
    result["kept"] = 100 * consistency_index(y[end.id], end.cluster)
    result["fresh"] = 100 * consistency_index(y[end.id], fresh)
    return result


def weeks(options: Namespace) -> None:
    def row(name: str) -> list[object]:
        runs = [four_weeks(name, options.data, seed) for seed in range(1 if options.quick else 3)]
        of = {key: np.array([run[key] for run in runs]) for key in runs[0]}
        return [
            name,
            f"{of['found'].sum():.0f} of {of['new'].sum():.0f}",
            f"{of['false'].sum():.0f} of {of['opened'].sum():.0f}",
            f"{of['moved by add'].sum():.0f}",
            f"{of['moved'].max():.1f}%",
            f"{of['kept'].mean():.1f}",
            f"{of['fresh'].mean():.1f}",
            f"{(of['kept'] - of['fresh']).min():+.1f}",
        ]

    if options.data is None:
        print("\nThe weekly trial needs --data.")
        return
    header = ["Data set", "New classes found", "False clusters", "Moved by add"]
    header += ["Most moved by refit", "Right", "Right in a fresh fit", "Worst difference"]
    print_table("Four weeks", header, map(row, SETS))


def adding(options: Namespace) -> None:
    n_rows, n_adds = (20_000, 10) if options.quick else (100_000, 100)
    rows = Collection(embedded_chunk(0, n_rows, 384)[0], range(n_rows))
    refit, times = best_time(rows.refit, 1)[0], []
    for number in range(1, n_adds + 1):
        X = embedded_chunk(number, 1000, 384)[0]
        start = time.perf_counter()
        rows.add(X, range(len(rows), len(rows) + 1000))
        times.append(time.perf_counter() - start)
    figures = [refit, times[0], np.median(times), max(times)]
    print_table(
        f"Adding 1,000 rows to {n_rows:,} in 384 features, {n_adds} times",
        ["refit", "first add", "median add", "slowest add", "refit over median"],
        [[*map(seconds, figures), f"{refit / np.median(times):.0f}"]],
    )


PARTS = {"weeks": weeks, "adding": adding}
