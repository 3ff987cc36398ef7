"""Few distinct values, each in many rows."""

import numpy as np
import pytest

from eacc import EAC, GuidedEAC

VALUES = np.repeat([0.0, 1, 10, 11, 30], 20)[:, None]
KINDS = [
    (EAC, {}),
    (EAC, {"ensemble": "graph"}),
    (EAC, {"linkage": "single"}),
    (EAC, {"linkage": "complete"}),
    (GuidedEAC, {}),
]


@pytest.mark.parametrize(("estimator", "options"), KINDS)
@pytest.mark.parametrize("n_clusters", [2, 3, 4, 5])
def test_identical_rows_never_part_while_there_are_enough_distinct(estimator, options, n_clusters):
    labels = estimator(n_clusters, random_state=0, **options).fit_predict(VALUES).reshape(5, 20)
    assert (labels == labels[:, :1]).all()
    assert len(set(labels[:, 0])) == n_clusters


@pytest.mark.parametrize(("estimator", "options"), KINDS)
def test_they_are_structure(estimator, options):
    assert estimator("auto", random_state=0, **options).fit(VALUES).n_clusters_ in (3, 5)
