"""What each part of `GuidedEAC` is worth: the fall in the score when it alone is switched off.

Give it a folder of sets that the method was not designed on. Each part is tried in the situations
that it bears on, and a set counts only if the part changes its result.
"""

import math
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from joblib import Parallel, delayed
from measure import print_table
from trust import scores, set_names


def _unguided(cells: Any, width: int, even: bool, *_: Any) -> Any:
    return cells.merge(width, even)


def _no_say(vote: Any, _: Any) -> Any:
    return replace(vote._incumbent, prior=-math.inf)


# The settings, or stand-ins for code, under which a part does nothing. Most of those for columns
# matter only on tables with such columns, where the tests try them.
WITHOUT: dict[str, tuple[dict[str, Any], list[str]]] = {
    "Quieting a lone category": ({"ECHO": 1e-9}, ["told", "half"]),
    "The other views": ({"MEMBERS": ("ranged",) * 8}, ["told", "pairs", "half"]),
    "The choice of even or free sizes": ({"DECISIVENESS": 0}, ["told"]),
    "The mixture in the vote": ({"MIXTURE_ODDS": 1e-9}, ["told", "half"]),
    "k-means in the vote": ({"COMPACT": 1e9}, ["told", "half"]),
    "The pull of labels on merges": ({"LABEL_PULL": 0}, ["half"]),
    "Keeping known classes to labelled pieces": (
        {"model.cells.Cells.around_labels": _unguided},
        ["half"],
    ),
    "Seeded k-means in the vote": ({"model.voting.Vote._seeded": _no_say}, ["half"]),
    "Allowing for uneven answers": (
        {"model.attention.chdtrc": lambda *_: 1},
        ["uneven", "one group"],
    ),
    "Bounds as evidence": ({"OVERSIZE": 0}, ["sizes"]),
    "The regressions": ({"RIDGE": 1e9}, ["half", "all sloppy"]),
    "The stretched view of wide rows": ({"STANDS_OUT": math.inf}, ["all sloppy"]),
    "Caution with few labels": ({"FEW_LABELS": 1e-6}, ["chosen"]),
    "Long odds to overrule a label": ({"OVERRULING": 1}, ["chosen"]),
    "Doubt about paired rows": ({"PAIR_DOUBT": 1e-6}, ["chosen pairs"]),
    "The discriminants": ({"DISCRIMINANT_SAY": 0}, ["told", "half"]),
    "Evening out wide clusters": ({"EVENNESS": 0}, ["told", "half"]),
}


def _gains(name: str, folder: Path | None, seed: int) -> list[float]:
    situations = sorted({each for _, some in WITHOUT.values() for each in some})
    whole, gains = dict(zip(situations, scores(name, folder, seed, situations), strict=True)), []
    for changes, some in WITHOUT.values():
        [(key, value)] = changes.items()
        with patch(f"eacc._guided.{'settings.' * key.isupper()}{key}", value):
            less = scores(name, folder, seed, some)
        gains.append(np.mean([whole[each] for each in some]) - np.mean(less))
    return gains


def parts(options: Namespace) -> None:
    names, seeds = set_names(options.data), range(1 if options.quick else 2)
    runs = Parallel(n_jobs=-1)(delayed(_gains)(n, options.data, s) for n in names for s in seeds)
    by_set = np.reshape(runs, (len(names), len(seeds), -1)).mean(axis=1)

    def row(part: str, gains: np.ndarray) -> list[object]:
        gains, situations = gains[gains != 0], ", ".join(WITHOUT[part][1])
        if len(gains) < 2:
            return [part, situations, len(gains), f"{gains.sum():+.1f}", ""]
        error = gains.std(ddof=1) / np.sqrt(len(gains))
        return [
            part,
            situations,
            len(gains),
            f"{gains.mean():+.1f} ± {error:.1f}",
            f"{gains.min():+.1f}",
        ]

    header = ["Part".ljust(40), "Situations".ljust(17), "Sets", "Gain", "Worst"]
    print_table("Adjusted Rand index times 100, paired by set", header, map(row, WITHOUT, by_set.T))


PARTS = {"parts": parts}
