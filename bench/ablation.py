"""What each part of `GuidedEAC` is worth: the change in the score when it alone is switched off."""

import math
import warnings
from argparse import Namespace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from accuracy import LARGE_BUDGET, SMALL_SETS
from datasets import BUNDLED, LARGE_SETS, PAPER_SETS, SHAPE_SETS, embeddings, load
from joblib import Parallel, delayed
from measure import print_table
from teaching import KINDS, Teacher, guided

from eacc import consistency_index
from eacc._guided import settings

# The settings under which a part does nothing. Those for discrete columns, missing values, wild
# values and far groups matter only on such data, where tests/guided/test_settings.py tries them.
WITHOUT: dict[str, dict[str, Any]] = {
    "The other views": {"MEMBERS": ("ranged",) * 8},
    "The choice between even and free sizes": {"DECISIVENESS": 0},
    "The mixture in the vote": {"MIXTURE_ODDS": 0},
    "The answers' pull on merges": {"PAIR_PULL": 0, "LABEL_PULL": 0},
    "The harder pull among narrow rows": {"EVEN_PULL": 1},
    "The regression": {"HALF_SAY": 1e9},
    "The regression's doubt about the vote": {"VOTE_KEPT": 1},
    "The regression's other views": {"EXPERTS": ()},
    "Dropping the stretched view if no column stands out": {"STANDS_OUT": 0},
    "The mixture after the regression": {"MIXTURE_SAY": 0},
    "The mixture's fading with many answers": {"MIXTURE_FADES": math.inf},
    "The polish of wide rows": {"POLISHING_STEPS": 0},
    "Doubt about unlabelled clusters": {"UNNAMED": 0},
    "Questions about pieces": {"PIECE_QUESTIONS": 0, "ROWS_PER_PIECE_QUESTION": math.inf},
    "Putting off refused pieces": {"REFUSED": 0},
}
EMBEDDINGS = ["banking77", "fashion", "clinc150, unequal"]


def _scores(name: str, folder: Path | None, seed: int, changes: dict[str, Any]) -> list[float]:
    X, y = embeddings(name, folder, 3000) if name in EMBEDDINGS else load(name, folder)
    budget = min(math.ceil(len(y) / 10), LARGE_BUDGET)
    teachers = [Teacher(y, KINDS[0], 0, seed), *(Teacher(y, kind, budget, seed) for kind in KINDS)]
    with patch.dict(vars(settings), changes), warnings.catch_warnings(action="ignore"):
        pupil = guided(X, y.max() + 1, seed)
        return [100 * consistency_index(y, pupil(teacher)) for teacher in teachers]


def _ablate(title: str, names: list[str], n_seeds: int, options: Namespace) -> None:
    def means(changes: dict[str, Any]) -> np.ndarray:
        seeds = range(1 if options.quick else n_seeds)
        runs = (delayed(_scores)(name, options.data, s, changes) for name in names for s in seeds)
        return np.mean(Parallel(n_jobs=-1)(runs), axis=0)

    whole = means({})
    rows = (
        [part, *(f"{change:+.1f}" for change in means(changes) - whole)]
        for part, changes in WITHOUT.items()
    )
    title += ": " + ", ".join(f"{figure:.1f}" for figure in whole) + " with every part"
    print_table(title, ["Without".ljust(max(map(len, WITHOUT))), "no answers", *KINDS], rows)


def tables(options: Namespace) -> None:
    names = [*PAPER_SETS, *SMALL_SETS, *SHAPE_SETS] if options.data else list(BUNDLED)
    _ablate("Tables and shapes", names, 3, options)


def large(options: Namespace) -> None:
    if not options.data:
        return print("\nThe large tables need --data.")
    _ablate("Large tables", LARGE_SETS, 2, options)


def wide(options: Namespace) -> None:
    if not options.data:
        return print("\nThe embedding sets need --data.")
    _ablate("Embeddings", EMBEDDINGS, 2, options)


PARTS = {"tables": tables, "large": large, "embeddings": wide}
