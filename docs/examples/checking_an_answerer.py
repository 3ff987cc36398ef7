"""A cheap answerer labels every row, and a trusted one checks only the labels in doubt.

An answerer is any function, such as a call to a language model. Here both are simulated from the
digits' own classes, and the cheap one is wrong a quarter of the time.
"""

import numpy as np
from sklearn.datasets import load_digits

from eacc import Collection, GuidedEAC

X, digits = load_digits(return_X_y=True)
rng = np.random.default_rng(0)


def trusted(row):
    return f"digit {digits[row]}"


def cheap(row):
    return (
        trusted(row) if rng.random() < 0.75 else f"digit {(digits[row] + rng.integers(1, 4)) % 10}"
    )


def share_right(names):
    return np.mean([name == trusted(row) for row, name in enumerate(names)])


images = Collection(X, range(len(X)), GuidedEAC(10, random_state=0))
answers = {row: cheap(row) for row in range(len(X))}
images.label(answers, by="cheap")
print(f"The answerer has {share_right(answers.values()):.1%} right")
print(f"The clusters have {share_right(images.assignments().name):.1%} right")

suspects = images.suspect_labels(500).id
n_wrong = sum(answers[row] != trusted(row) for row in suspects)
images.label({row: trusted(row) for row in suspects})  # with no `by`, these are never doubted
print(f"Of 500 suspects among {len(X):,} labels, {n_wrong} were wrong")
print(f"After the check, {share_right(images.assignments().name):.1%} are right")

assert n_wrong > 400
assert share_right(images.assignments().name) > 0.98
