"""The estimators under test, and three small blobs whose values every numeric type can hold."""

import numpy as np

from cnbc import CNBC, NBC
from eacc import EAC, GuidedEAC

_rng = np.random.default_rng(0)
Y = _rng.integers(3, size=120)
X = np.round(1000 * np.eye(3)[Y] + 100 * _rng.normal(size=(120, 3)))
KNOWN = np.where(np.arange(len(Y)) % 9 == 0, Y, -1)

_CASES = {
    "EAC": (EAC, {}),
    "GuidedEAC": (GuidedEAC, {}),
    "NBC": (NBC, {}),
    "CNBC": (CNBC, {}),
    "hard average": (EAC, {"penalty": np.inf}),
    "graph": (EAC, {"ensemble": "graph"}),
    "single": (EAC, {"linkage": "single"}),
    "complete": (EAC, {"linkage": "complete"}),
    "neighborhood": (CNBC, {"defer": "neighborhood"}),
}
ALL = ["EAC", "GuidedEAC", "NBC", "CNBC"]
CONSTRAINED = ["EAC", "GuidedEAC", "CNBC"]
HARD = ["hard average", "single", "complete", "CNBC", "neighborhood"]


def make(name, **options):
    """A quick, seeded estimator. Options that it does not have are left out."""
    kind, own = _CASES[name]
    options = {"n_clusters": 3, "n_partitions": 24, "random_state": 0} | own | options
    return kind(**{key: options[key] for key in options if key in kind().get_params()})


def answers(name, known=KNOWN):
    """The keywords that give known labels to an estimator, if it takes any."""
    return {} if name == "NBC" else {"partial_labels": known}
