"""Rows that the ensemble cannot tell apart."""

import numpy as np
import pytest
from oracles.evidence import naive_coassociation
from oracles.hierarchy import replay

from eacc._core.constraints.given import check_constraints
from eacc._ensemble import Ensemble
from eacc._evidence import accumulate
from eacc._hierarchy import Consensus, link_consensus, make_rules


@pytest.mark.parametrize("penalty", [1.0, 2.5])
def test_very_many_classes_on_few_nodes(penalty):
    for seed in range(12):
        rng, n = np.random.default_rng(seed), 120
        table = rng.integers(rng.choice([2, 4, 20]), size=(7, 5))[rng.integers(7, size=n)]
        known = np.where(
            rng.random(n) < rng.choice([0.3, 0.6, 1]), 2 * rng.integers(25, size=n), -1
        )
        pairs = rng.choice(n, (2, seed % 2, 2), replace=False)
        constraints = {"partial_labels": known, "must_link": pairs[0], "cannot_link": pairs[1]}
        weights = rng.choice([0.1, 1, 7], size=n) if seed % 3 == 0 else None
        evidence = accumulate(Ensemble.of(np.ascontiguousarray(table.T, np.int32)), 1)
        rules = make_rules("average", penalty, check_constraints(n, **constraints))
        Z = link_consensus(Consensus(evidence, weights=weights), rules).linkage_matrix
        votes = naive_coassociation(table)
        replay(Z, 1 - votes, "average", penalty, constraints, (votes, None), weights)
