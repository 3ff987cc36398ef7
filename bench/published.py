"""`GuidedEAC` on frozen embeddings, in the protocols of two published tables of intent discovery.

Each figure is the share of test rows in the right cluster, given the true number of clusters.
"""

from argparse import Namespace
from pathlib import Path

import numpy as np
from datasets import embeddings
from measure import print_table
from sklearn.cluster import KMeans

from eacc import GuidedEAC, consistency_index

# Zhang and others (2023) fine-tune BERT; we use all-MiniLM-L6-v2 as it is.
KNOWN_SHARES = [0, 0.25, 0.5, 0.75]
USNID = {
    "banking77": [54.8, 65.9, 73.3, 78.4],
    "clinc150": [75.9, 83.1, 87.3, 90.4],
    "stackoverflow": [69.3, 75.8, 82.1, 85.7],
}
LABELLED_SHARE = 0.1  # of the training rows of each known class

# De Raedt and others (2023) use all-mpnet-base-v2, as we do, and call GPT-3 for each row.
IDAS = {"banking_test": 69.9, "clinc_test": 87.8, "stackoverflow_test": 87.0}


def textoir_scores(name: str, folder: Path, seed: int, n_rows: int | None = None) -> list[float]:
    """Fit the training rows and predict the test rows, at each share of known classes.

    A larger share has all the labels of a smaller one, so any loss is due to the added labels.
    """
    with np.load(folder / f"{name}.npz") as file, np.load(folder / "textoir_rows.npz") as splits:
        X, y = file["X"].astype(np.float32), file["y"].astype(np.intp)
        train, test = np.sort(splits[f"{name}_train"])[:n_rows], splits[f"{name}_test"]
    rng, n_classes = np.random.default_rng(seed), y.max() + 1
    shown = np.zeros(len(train), dtype=bool)
    for label in range(n_classes):
        rows = rng.permutation(np.flatnonzero(y[train] == label))
        shown[rows[: max(round(LABELLED_SHARE * len(rows)), 1)]] = True
    turn = rng.permutation(n_classes)[y[train]]

    model, scores = GuidedEAC(n_classes, random_state=seed).fit(X[train]), []
    for share in KNOWN_SHARES:
        if share:
            known = shown & (turn < round(share * n_classes))
            model.recluster(partial_labels=np.where(known, y[train], -1))
        scores.append(100 * consistency_index(y[test], model.predict(X[test])))
    return scores


def idas_scores(name: str, folder: Path, seed: int, n_rows: int | None = None) -> list[float]:
    """Cluster the test rows alone, with no labels: by `GuidedEAC`, and by k-means."""
    X, y = embeddings(f"{name}@mpnet", folder, n_rows)
    methods = GuidedEAC(y.max() + 1, random_state=seed), KMeans(y.max() + 1, random_state=seed)
    return [100 * consistency_index(y, method.fit(X).labels_) for method in methods]


def textoir(options: Namespace) -> None:
    if not options.data:
        return print("\nTEXTOIR's protocol needs --data.")
    seeds, n_rows = (range(1), 1500) if options.quick else (range(3), None)
    runs = [[textoir_scores(name, options.data, seed, n_rows) for seed in seeds] for name in USNID]
    ours, theirs = np.mean(runs, axis=1), np.array(list(USNID.values()))
    rows = (
        [f"{share:.0%}", *(f"{a:.1f}, {b:.1f}" for a, b in zip(mine, other, strict=True))]
        for share, mine, other in zip(KNOWN_SHARES, ours.T, theirs.T, strict=True)
    )
    print_table("TEXTOIR's protocol: GuidedEAC, USNID", ["Known classes", *USNID], rows)
    print(f"\nWith known classes: {ours[:, 1:].mean():.1f}, against {theirs[:, 1:].mean():.1f}.")
    loss = (np.maximum.accumulate(ours, axis=1) - ours).max()
    print(f"The most that more known classes cost: {loss:.1f}.")


def idas(options: Namespace) -> None:
    if not options.data:
        return print("\nIDAS's protocol needs --data.")
    seeds, n_rows = (range(1), 1000) if options.quick else (range(3), None)
    runs = [[idas_scores(name, options.data, seed, n_rows) for seed in seeds] for name in IDAS]
    scores = [*np.mean(runs, axis=1).T, list(IDAS.values())]
    rows = (
        [method, *(f"{score:.1f}" for score in [*row, np.mean(row)])]
        for method, row in zip(["GuidedEAC", "k-means", "IDAS"], scores, strict=True)
    )
    print_table("IDAS's protocol", ["Method", *IDAS, "Mean"], rows)


PARTS = {"textoir": textoir, "idas": idas}
