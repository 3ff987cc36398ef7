"""`GuidedEAC` under wrong answers: what it learns of them, and what they cost.

A wrong label is a near class, as in ``trust.py``. Shares and rates are in percent.
"""

import warnings
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from datasets import some_pairs
from guided_jobs import calibration_error
from measure import best_time, peer, print_table, seconds
from sklearn.datasets import make_blobs
from sklearn.model_selection import KFold, cross_val_predict
from trust import SETS, WRONG_SHARE, Indices, Trial, set_names, trials

from eacc import GuidedEAC, consistency_index

# One or two of each kind of data, since every part runs several rounds on each.
SOME_SETS = "banking77 stackoverflow fashion pbmc mushroom crx pendigits segment wine d31".split()
N_LABELS = 1000
N_PAIRS, N_PAIRED_ROWS = 3000, 400
ANSWERERS = {"expert": (0.02, 0.1), "fair": (0.2, 0.5), "poor": (0.6, 1.0)}  # wrong, answered


def _report(
    title: str, header: list[str], measure: Callable[[Trial], list[float]], options: Namespace
) -> None:
    """A row for each set, and the mean and both extremes of each column."""
    names = set_names(options.data)

    def rows() -> Iterator[list[str]]:
        table = []
        for name in SOME_SETS if names == SETS else names:
            runs = [measure(trial) for trial in trials(name, options, n_seeds=2)]
            table.append(100 * np.mean(runs, axis=0))
            yield [name, *map("{:.1f}".format, table[-1])]
        for name, summary in {"Mean": np.mean, "Least": np.min, "Most": np.max}.items():
            yield [name, *map("{:.1f}".format, summary(table, axis=0))]

    print_table(title, ["Set".ljust(15), *header], rows())


def _classes(model: GuidedEAC, clusters: Indices) -> Indices:
    """The class that names each of these clusters, as `Trial.recluster` gave it, or -1."""
    names = model.cluster_classes_
    return np.array([-1 if name is None else int(name.split()[1]) for name in names])[clusters]


def _obeyed(model: GuidedEAC, known: Indices) -> float:
    return np.mean(_classes(model, model.labels_)[known >= 0] == known[known >= 0])


def _accuracy(trial: Trial, model: GuidedEAC) -> float:
    return consistency_index(trial.y, model.labels_)


def kept(options: Namespace) -> None:
    def measure(trial: Trial) -> list[float]:
        chosen = _obeyed(trial.model, trial.ask(trial.y))
        random = [trial.some(trial.y, count) for count in (trial.budget, len(trial.y))]
        return [chosen, *(_obeyed(trial.recluster(known), known) for known in random)]

    header = ["Chosen rows", "Random rows", "All rows"]
    _report("Labelled rows that keep their class, if no label is wrong", header, measure, options)


def pairs(options: Namespace) -> None:
    def measure(trial: Trial) -> list[float]:
        true = some_pairs(trial.y[:N_PAIRED_ROWS], N_PAIRS, trial.seed)
        asked = np.vstack([true["must_link"], true["cannot_link"]])
        flipped = trial.rng(3).permutation(N_PAIRS) < N_PAIRS / 5
        together = (np.arange(N_PAIRS) < len(true["must_link"])) != flipped
        none, right = (_accuracy(trial, trial.recluster(**given)) for given in ({}, true))
        model = trial.recluster(must_link=asked[together], cannot_link=asked[~together])
        wrong, suspects = _accuracy(trial, model), model.suspect_pairs(int(flipped.sum()))
        caught = np.mean((trial.y[suspects.first] == trial.y[suspects.second]) != suspects.together)
        return [none, right, wrong, wrong - right, wrong - none, model.pair_error_rate_, caught]

    header = ["No pairs", "None wrong", "A fifth wrong", "Less none wrong", "Less no pairs"]
    title = f"Rows right, with {N_PAIRS:,} pairs among {N_PAIRED_ROWS} rows"
    _report(title, [*header, "Learned rate", "Suspects wrong"], measure, options)


def suspects(options: Namespace) -> None:
    cleanlab = peer("cleanlab")

    def by_cleanlab(trial: Trial, known: Indices) -> Indices:
        """The labelled rows, worst first, by the held-out chances of a logistic regression."""
        rows = np.flatnonzero(known >= 0)
        given = np.unique(known[rows], return_inverse=True)[1]
        classifier, folds = trial.classifier(known), KFold(5, shuffle=True, random_state=0)
        with warnings.catch_warnings(action="ignore"):
            chances = cross_val_predict(
                classifier, trial.plain[rows], given, cv=folds, method="predict_proba"
            )
        return rows[np.argsort(cleanlab.rank.get_label_quality_scores(given, chances))]

    def measure(trial: Trial) -> list[float]:
        rates = []
        for share in 0, 0.1, WRONG_SHARE:
            known = trial.some(trial.answers(share), N_LABELS)
            wrong = (known >= 0) & (known != trial.y)
            model = trial.recluster(known)
            rates.append(model.error_rates_[0] - wrong[known >= 0].mean())
        count = int(wrong.sum())
        theirs = [wrong[by_cleanlab(trial, known)[:count]].mean()] if cleanlab else []
        return [*rates, wrong[model.suspect_labels(count).row].mean(), *theirs]

    title = (
        f"With {N_LABELS:,} labels: the learned error rate less the true one, and with a quarter "
        "wrong, the share of those among as many suspects"
    )
    header = ["None wrong", "A tenth", "A quarter", "Our suspects"]
    _report(title, header + ["cleanlab's"] * bool(cleanlab), measure, options)


def answerers(options: Namespace) -> None:
    def measure(trial: Trial) -> list[float]:
        count = min(N_LABELS, len(trial.y))
        known = np.column_stack(
            [
                trial.some(trial.answers(wrong, k), round(answered * count), stream=20 + k)
                for k, (wrong, answered) in enumerate(ANSWERERS.values())
            ]
        )
        true_rates = np.mean(known != trial.y[:, None], axis=0, where=known >= 0)
        without = _accuracy(trial, trial.recluster(known[:, :2]))
        model = trial.recluster(known)
        misses, accuracy = model.error_rates_ - true_rates, _accuracy(trial, model)
        obeyed = _obeyed(trial.recluster(known, error_rate=[0, "auto", "auto"]), known[:, 0])
        return [*misses, accuracy, accuracy - without, obeyed]

    title = "Three answerers: the learned error rates less the true ones, and the rows right"
    header = [f"{name}, {wrong:.0%}" for name, (wrong, _) in ANSWERERS.items()]
    header += ["Rows right", "Due to the poor one", "Obeyed at rate 0"]
    _report(title, header, measure, options)


def calibration(options: Namespace) -> None:
    def measure(trial: Trial) -> list[float]:
        answers, errors = trial.answers(WRONG_SHARE), []
        n_fitted = len(answers) * 4 // 5
        new, new_classes = trial.X[n_fitted:], trial.y[n_fitted:]
        trial.model = GuidedEAC(trial.n_classes, random_state=trial.seed).fit(trial.X[:n_fitted])
        for count in trial.budget, n_fitted:
            model = trial.recluster(trial.some(answers[:n_fitted], count))
            right = _classes(model, model.labels_) == trial.y[:n_fitted]
            errors.append(calibration_error(model.confidence_, right))
            chances = model.predict_proba(new)
            right = _classes(model, chances.argmax(axis=1)) == new_classes
            errors.append(calibration_error(chances.max(axis=1), right))
        return errors

    header = [f"{rows}: {of}" for rows in ("Up to 300", "All") for of in ("fitted", "new rows")]
    title = "Calibration error of confidence_ and predict_proba, with a quarter of the labels wrong"
    _report(title, header, measure, options)


def rounds(options: Namespace) -> None:
    def row(n_rows: int, n_features: int) -> list[str]:
        X, y = make_blobs(n_rows, n_features, centers=30, cluster_std=4, random_state=0)
        rng, model = np.random.default_rng(0), GuidedEAC(30, random_state=0)
        answers = (
            np.where(rng.random(n_rows) < WRONG_SHARE, rng.integers(1, 30, n_rows) + y, y) % 30
        )
        fit = best_time(partial(model.fit, X.astype(np.float32)), 2)[0]
        few, every = (
            best_time(partial(model.recluster, partial_labels=known), 2)[0]
            for known in (np.where(np.arange(n_rows) < 300, answers, -1), answers)
        )
        cells = seconds(fit), f"{few / fit:.0%}", seconds(every), f"{1e6 * every / n_rows:.0f} µs"
        return [f"{n_rows:,} × {n_features}", *cells]

    sizes = [500, 1000] if options.quick else [4000, 16_000, 64_000]
    header = ["Shape".ljust(12), "Fit", "300 labels, of a fit", "All labelled", "For each row"]
    rows = (row(n_rows, n_features) for n_features in (16, 384) for n_rows in sizes)
    print_table("The time of a round, with a quarter of the labels wrong", header, rows)


PARTS = {part.__name__: part for part in (kept, pairs, suspects, answerers, calibration, rounds)}
