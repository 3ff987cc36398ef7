"""What each answer buys: `GuidedEAC` beside its peers, by the consistency index ×100."""

import math
import time
import warnings
from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from datasets import PAPER_SETS, Labelled, birch, load, some_labels
from joblib import Parallel, delayed
from measure import in_fresh_process, peer, print_table, seconds
from numpy.typing import NDArray
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.preprocessing import scale
from teaching import KINDS, N_ROUNDS, Method, Pupil, Teacher, guided, peers, svc

from eacc import GuidedEAC, consistency_index

SMALL_SETS = ["raw_yeast", "ecoli", "glass", "ionosphere", "seeds", "segment"]
LARGE_SETS = ["satimage", "pendigits", "letter"]
HELD_BACK = {"digits": load_digits, "diagnostic": load_breast_cancer}
PERCENTS = [2, 5, 10, 20]
LARGE_BUDGET = 300


class Lesson(NamedTuple):
    kind: str
    percent: int = 10  # answers for each hundred rows
    wrong: float = 0


NONE = Lesson("random labels", percent=0)
Scores = dict[Lesson, NDArray[np.float64]]  # by data set; on all rows, and on those never asked


def _load(name: str, folder: Path | None) -> Labelled:
    return HELD_BACK[name](return_X_y=True) if name in HELD_BACK else load(name, folder)


def _examine(pupil: Pupil, teacher: Teacher) -> tuple[float, float]:
    labels, y, unasked = pupil(teacher), teacher.y, ~teacher.asked
    return 100 * consistency_index(y, labels), 100 * consistency_index(y[unasked], labels[unasked])


def _one_seed(
    method: Method, data: Labelled, lessons: Sequence[Lesson], seed: int
) -> list[tuple[float, float]]:
    X, y = data
    teachers = (
        Teacher(y, kind, math.ceil(percent * len(y) / 100), seed, wrong)
        for kind, percent, wrong in lessons
    )
    with warnings.catch_warnings(action="ignore"):  # a peer that fails to converge is scored as is
        pupil = method(X, y.max() + 1, seed)
        return [_examine(pupil, teacher) for teacher in teachers]


def _scores(
    method: Method,
    names: Sequence[str],
    lessons: Sequence[Lesson],
    options: Namespace,
    standardise: bool = False,
    n_seeds: int = 5,
) -> Scores:
    """Means over the seeds."""
    sets = [_load(name, options.data) for name in names]
    sets = [(scale(X), y) for X, y in sets] if standardise else sets
    seeds = range(1 if options.quick else n_seeds)
    runs = Parallel(n_jobs=-1)(
        delayed(_one_seed)(method, data, lessons, seed) for data in sets for seed in seeds
    )
    means = np.reshape(runs, (len(sets), len(seeds), len(lessons), 2)).mean(axis=1)
    return dict(zip(lessons, means.swapaxes(0, 1), strict=True))


def _main_sets(options: Namespace) -> list[str]:
    return PAPER_SETS if options.data else ["iris", "wine"]


def _row(name: str, figures: Sequence[float]) -> list[str]:
    return [name, *(f"{figure:.1f}" for figure in figures)]


def by_set(options: Namespace) -> None:
    lessons = [NONE, *map(Lesson, KINDS)]
    header = ["Data set           ", "no answers", *KINDS, "SVC"]

    def tabulate(names: list[str], ours: Scores) -> NDArray[np.float64]:
        theirs = _scores(svc, names, [Lesson("random labels")], options, standardise=True)
        return np.stack([*(ours[lesson] for lesson in lessons), *theirs.values()], axis=1)

    names, lies = _main_sets(options), [Lesson(kind, wrong=0.1) for kind in KINDS]
    ours = _scores(guided, names, lessons + lies, options)
    table = tabulate(names, ours)
    misled = [ours[lesson][:, 0].mean() for lesson in lies]
    print_table(
        "GuidedEAC with one answer for ten rows; SVC has random labels and standardised features",
        header,
        [
            *map(_row, names, table[:, :, 0]),
            _row("mean", table[:, :, 0].mean(axis=0)),
            _row("on rows never asked", table[:, :, 1].mean(axis=0)),
            ["with a tenth wrong", *_row("", misled), ""],
        ],
    )
    names = [*(SMALL_SETS if options.data else []), *HELD_BACK]
    table = tabulate(names, _scores(guided, names, lessons, options))[:, :, 0]
    rows = [*map(_row, names, table), _row("mean", table.mean(axis=0))]
    print_table("The same on other real sets", header, rows)


def by_budget(options: Namespace) -> None:
    results = {}
    for name, (method, kinds) in {"GuidedEAC": (guided, KINDS), **peers()}.items():
        lessons = [Lesson(kind, percent) for kind in kinds for percent in PERCENTS]
        for features in ["raw"] if method is guided else ["raw", "standardised"]:
            results[name, features] = _scores(
                method, _main_sets(options), lessons, options, features != "raw", n_seeds=3
            )
    curves = {
        (kind, *who): np.array([scores[Lesson(kind, p)].mean(axis=0) for p in PERCENTS])
        for kind in KINDS
        for who, scores in results.items()
        if Lesson(kind) in scores
    }
    print_table(
        f"Mean over {', '.join(_main_sets(options))}, by answers for each hundred rows",
        ["Answers      ", "Method        ", "Features    ", *map(str, PERCENTS), "10, never asked"],
        (
            [kind, name, *_row(features, [*curve[:, 0], curve[PERCENTS.index(10), 1]])]
            for (kind, name, features), curve in curves.items()
        ),
    )
    if peer("matplotlib"):
        _plot(curves, Path("accuracy.png"))


def _plot(curves: dict[tuple[str, str, str], NDArray[np.float64]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 4), layout="constrained")
    panels = dict(zip(KINDS, figure.subplots(1, len(KINDS), sharey=True), strict=True))
    names = list(dict.fromkeys(name for _, name, _ in curves))
    lines = {}
    for (kind, name, features), curve in curves.items():
        style = f"C{names.index(name)}" + ("o-" if features == "raw" else ".--")
        [line] = panels[kind].plot(PERCENTS, curve[:, 0], style)
        lines.setdefault(name, line)
    for kind, panel in panels.items():
        panel.set(title=kind.capitalize(), xlabel="Answers for each 100 rows", xticks=PERCENTS)
        panel.grid(alpha=0.3)
    panels[KINDS[0]].set_ylabel("Mean consistency index ×100")
    figure.legend(
        lines.values(),
        lines,
        loc="outside lower center",
        ncols=len(lines),
        title="Solid: raw features. Dashed: standardised.",
        frameon=False,
    )
    figure.savefig(path, dpi=100)
    print(f"\nThe plot is in {path}.")


def large_sets(options: Namespace) -> None:
    def rows() -> Iterator[list[str]]:
        for name in LARGE_SETS if options.data else ["digits"]:
            X, y = _load(name, options.data)
            start = time.perf_counter()
            pupil = guided(X, y.max() + 1, 0)
            fit_time = time.perf_counter() - start
            figures = [_examine(pupil, Teacher(y, NONE.kind, 0, 0))[0]]
            for kind in KINDS:
                start = time.perf_counter()
                figures.append(_examine(pupil, Teacher(y, kind, LARGE_BUDGET, 0))[0])
                round_time = (time.perf_counter() - start) / N_ROUNDS  # chosen labels come last
            rival = svc(scale(X), y.max() + 1, 0)
            figures.append(_examine(rival, Teacher(y, "random labels", LARGE_BUDGET, 0))[0])
            yield [*_row(name, figures), seconds(fit_time), seconds(round_time)]

    header = ["Data set", "no answers", *KINDS, "SVC", "First fit", "Round of labels"]
    print_table(f"GuidedEAC with {LARGE_BUDGET} answers, one seed", header, rows())


def _fit_birch(folder: Path | None, n_rows: int) -> tuple[float, float]:
    X, y = birch(folder, n_rows)
    start = time.perf_counter()
    model = GuidedEAC(100, random_state=0).fit(X, partial_labels=some_labels(y))
    return 100 * consistency_index(y, model.labels_), time.perf_counter() - start


def memory(options: Namespace) -> None:
    n_rows = 10_000 if options.quick else 100_000
    (score, elapsed), peak = in_fresh_process(_fit_birch, options.data, n_rows)
    print_table(
        f"GuidedEAC on {'birch1' if options.data else 'a grid of 100 blobs'}, with 10% labels",
        ["Rows", "Score", "Time", "Peak memory"],
        [[f"{n_rows:,}", f"{score:.1f}", seconds(elapsed), f"{peak:.2f} GB"]],
    )


PARTS = {"sets": by_set, "budgets": by_budget, "large": large_sets, "memory": memory}
