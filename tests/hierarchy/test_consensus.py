"""Every merge on a co-association, replayed against the definitions."""

import sys

import numpy as np
import pytest
from linkage_cases import SEEDS, SETTINGS, draw, force_fall_backs
from oracles.evidence import naive_coassociation, random_partitions
from oracles.hierarchy import replay

from eacc._core.constraints.given import check_constraints
from eacc._ensemble import Ensemble
from eacc._evidence import accumulate
from eacc._hierarchy import Consensus, Positions, link_consensus, make_rules


@pytest.mark.parametrize("kernel", ["dense", "sparse", "fall-backs"])
@pytest.mark.parametrize(("method", "penalty"), SETTINGS)
def test_consensus_and_its_tie_rule(monkeypatch, method, penalty, kernel):
    if kernel == "fall-backs":
        force_fall_backs(monkeypatch)
    monkeypatch.setattr(sys.modules[Consensus.__module__], "_MOST_DENSE", 300 * (kernel == "dense"))
    for seed in SEEDS:
        rng, n, constraints = draw(seed, method, penalty)
        table = random_partitions(
            rng,
            n,
            n_partitions=rng.choice([1, 4, 8]),
            n_clusters=rng.choice([2, 8, 60]),
            missing=rng.choice([0, 0.3]),
            repeats=rng.choice([0, 0.4]),
        )
        X = rng.random((n, 3)) if seed % 3 else None
        weights = rng.choice([0.1, 1, 7], size=n) if seed % 5 < 2 else None
        evidence = accumulate(Ensemble.of(table.T.astype(np.int32), rng.permutation(n)), 1)
        rules = make_rules(method, penalty, check_constraints(n, **constraints))
        positions = None if X is None else Positions(X)
        Z = link_consensus(Consensus(evidence, positions, None, weights), rules).linkage_matrix
        votes = naive_coassociation(table)
        replay(Z, 1 - votes, method, penalty, constraints, (votes, X), weights)
