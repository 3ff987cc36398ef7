"""The protocol of Duarte, Fred and Duarte (2012), with our figure beside theirs in each cell."""

import math
import warnings
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
from datasets import PAPER_SETS, SHAPE_SETS, answer_pairs, load
from joblib import Parallel, delayed
from measure import print_table
from numpy.typing import NDArray
from paper_figures import PUBLISHED, SETTINGS

from eacc import EAC, consistency_index, sample_pairs, sample_points

LINKAGES = list(PUBLISHED)
POOLS = {"": "all", "L": "low", "H": "high", "LH": "both"}


def answers(
    setting: str, y: NDArray[np.intp], confidence: NDArray[np.float64], seed: int
) -> dict[str, Any]:
    """True answers to the ``ceil(n / 10)`` questions that an acquisition method asks."""
    if setting == "none":
        return {}
    pool, kind = setting.split("RA")
    sample = sample_pairs if kind == "C" else sample_points
    asked = sample(confidence, math.ceil(len(y) / 10), pool=POOLS[pool], random_state=seed)
    if kind == "C":
        return answer_pairs(y, asked)
    known = np.full(len(y), -1)
    known[asked] = y[asked]
    return {"partial_labels": known}


def one_repeat(X: NDArray[np.float64], y: NDArray[np.intp], seed: int) -> NDArray[np.float64]:
    """The scores of one ensemble, by linkage and setting."""
    model = EAC(len(np.unique(y)), random_state=seed).fit(X)
    constraints = [answers(setting, y, model.confidence_, seed) for setting in SETTINGS]
    scores = np.empty((len(LINKAGES), len(SETTINGS)))
    with warnings.catch_warnings():
        # A hard linkage may end with more clusters than asked for. It is scored as it stands.
        warnings.filterwarnings("ignore", "A clustering with n_clusters")
        # The rows asked about may all be of class 1, and -1 does mean unknown here.
        warnings.filterwarnings("ignore", "partial_labels holds only")
        for i, j in np.ndindex(scores.shape):
            model.set_params(linkage=LINKAGES[i]).recluster(**constraints[j])
            scores[i, j] = 100 * consistency_index(y, model.labels_)
    return scores


def mean_scores(name: str, folder: Path | None, quick: bool) -> dict[str, NDArray[np.float64]]:
    X, y = load(name, folder)
    seeds = range(3 if quick else 30)
    repeats = Parallel(n_jobs=-1)(delayed(one_repeat)(X, y, seed) for seed in seeds)
    return dict(zip(LINKAGES, np.mean(repeats, axis=0), strict=True))


def real_sets(options: Namespace) -> None:
    names = PAPER_SETS if options.data else ["iris", "wine"]
    ours = {name: mean_scores(name, options.data, options.quick) for name in names}
    summary = []
    for linkage in LINKAGES:
        found = np.array([ours[name][linkage] for name in names])
        published = np.array([PUBLISHED[linkage][name] for name in names])
        print_table(
            f"{linkage.capitalize()} link: consistency index ×100, ours (the paper's)",
            ["Data set     ", *(f"{setting:11}" for setting in SETTINGS)],
            (
                [name, *(f"{a:.1f} ({b:.1f})" for a, b in zip(own, theirs, strict=True))]
                for name, own, theirs in zip(names, found, published, strict=True)
            ),
        )
        lead = found - published
        row, column = np.unravel_index(lead.argmin(), lead.shape)
        figures = found.mean(), published.mean(), lead.mean(), np.abs(lead).mean()
        worst = f"{lead.min():+.1f} ({names[row]}, {SETTINGS[column]})"
        summary.append([linkage, *(f"{figure:.1f}" for figure in figures), worst])
    print_table(
        f"Over the {len(names) * len(SETTINGS)} cells of each linkage",
        ["Linkage", "Ours", "Paper", "Mean lead", "Mean absolute difference", "Worst cell"],
        summary,
    )


def shape_sets(options: Namespace) -> None:
    if not options.data:
        print("\nThe shape sets need --data.")
        return
    print_table(
        "Shape sets, which are not the paper's: consistency index ×100",
        ["Data set   ", "Linkage", *SETTINGS],
        (
            [name, linkage, *(f"{score:.1f}" for score in scores)]
            for name in SHAPE_SETS
            for linkage, scores in mean_scores(name, options.data, options.quick).items()
        ),
    )


PARTS = {"real": real_sets, "shapes": shape_sets}
