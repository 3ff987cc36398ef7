"""What each answer buys: `GuidedEAC` beside its peers, by the consistency index ×100."""

import math
import warnings
from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import guided_jobs
import numpy as np
from datasets import EMBEDDING_SETS, LARGE_SETS, PAPER_SETS, Labelled, embeddings, load
from joblib import Parallel, delayed
from measure import peer, print_table
from numpy.typing import NDArray
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.preprocessing import normalize, scale
from teaching import (
    KINDS,
    Method,
    Pupil,
    Teacher,
    guided,
    label_spreading,
    logistic,
    peers,
    svc,
    umap_kmeans,
)

from eacc import consistency_index

SMALL_SETS = ["raw_yeast", "ecoli", "glass", "ionosphere", "seeds", "segment"]
HELD_BACK = {"digits": load_digits, "diagnostic": load_breast_cancer}
PERCENTS = [2, 5, 10, 20]
LARGE_BUDGET = 300
COLUMNS = ["no answers", *KINDS]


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


def _with_300(pupil: Pupil, y: NDArray[np.intp], kind: str, seed: int, wrong: float = 0) -> float:
    budget = LARGE_BUDGET if kind in KINDS else 0
    return _examine(pupil, Teacher(y, kind, budget, seed, wrong))[0]


def large_sets(options: Namespace) -> None:
    def rows() -> Iterator[list[str]]:
        for name in LARGE_SETS if options.data else ["digits"]:
            X, y = _load(name, options.data)
            pupil, rival = guided(X, y.max() + 1, 0), svc(scale(X), y.max() + 1, 0)
            figures = [_with_300(pupil, y, kind, 0) for kind in COLUMNS]
            yield _row(name, [*figures, _with_300(rival, y, "random labels", 0)])

    header = ["Data set", *COLUMNS, "SVC"]
    print_table(f"GuidedEAC with {LARGE_BUDGET} answers, one seed", header, rows())


def on_embeddings(options: Namespace) -> None:
    if not options.data:
        return print("\nThe embedding sets need --data.")
    means, losses = [], []

    def rows() -> Iterator[list[str]]:
        for name in EMBEDDING_SETS:
            (X, y), runs = embeddings(name, options.data), []
            for seed in range(1 if options.quick else 3):
                pupil = guided(X, y.max() + 1, seed)
                runs.append([_with_300(pupil, y, kind, seed) for kind in COLUMNS])
                misled = [_with_300(pupil, y, kind, seed, wrong=0.1) for kind in COLUMNS]
                losses.append(np.subtract(misled, runs[-1]))
            means.append(np.mean(runs, axis=0))
            yield _row(name, means[-1])
        yield _row("mean", np.mean(means, axis=0))
        yield _row("change with a tenth wrong", np.mean(losses, axis=0))

    print_table(f"GuidedEAC with {LARGE_BUDGET} answers", ["Data set          ", *COLUMNS], rows())


def embedding_peers(options: Namespace) -> None:
    if not options.data:
        return print("\nThe embedding sets need --data.")
    rivals: dict[str, tuple[Method, str]] = {
        "label spreading": (label_spreading, "random labels"),
        "logistic regression": (logistic, "random labels"),
        "margin sampling": (logistic, "chosen labels"),
    }
    if peer("umap"):
        rivals["UMAP, k-means"] = umap_kmeans, "no answers"

    def scores(X: NDArray[np.float64], y: NDArray[np.intp]) -> list[float]:
        with warnings.catch_warnings(action="ignore"):
            pupils = [
                (method(normalize(X), y.max() + 1, 0), kind) for method, kind in rivals.values()
            ]
            return [_with_300(pupil, y, kind, 0) for pupil, kind in pupils]

    table = [scores(*embeddings(name, options.data)) for name in EMBEDDING_SETS]
    rows = [*map(_row, EMBEDDING_SETS, table), _row("mean", np.mean(table, axis=0))]
    print_table("Peers on unit rows, one seed", ["Data set          ", *rivals], rows)


PARTS = {
    "sets": by_set,
    "budgets": by_budget,
    "large": large_sets,
    "embeddings": on_embeddings,
    "peers": embedding_peers,
    **guided_jobs.PARTS,
}
