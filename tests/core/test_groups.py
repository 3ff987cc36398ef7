"""Must-link groups, their contradictions and the constrained sets, against dense matrices."""

import pickle

import numpy as np
import pytest
from oracles.hierarchy import random_constraints, random_sources, same_source, weight_matrices
from scipy import sparse
from scipy.sparse.csgraph import connected_components, shortest_path

from eacc import ConstraintConflict
from eacc._core.constraints.given import check_constraints
from eacc._core.constraints.groups import must_link_groups


@pytest.mark.filterwarnings("ignore:This method never breaks")
def test_groups_or_a_shortest_chain():
    n_conflicts = 0
    for seed in range(300):
        rng = np.random.default_rng(seed)
        n = rng.integers(2, 30)
        given = random_constraints(rng, n, hard=seed % 4 == 0)
        must, cannot = (weights > 0 for weights in weight_matrices(n, **given))
        if seed % 3 == 0:
            given["sources"] = random_sources(rng, n)
            cannot |= same_source(given["sources"])
        shortest = shortest_path(must, unweighted=True)[cannot].min(initial=np.inf)
        if shortest == np.inf:
            groups = must_link_groups(check_constraints(n, **given))
            np.testing.assert_array_equal(groups.of_row, connected_components(must)[1])
            continue
        n_conflicts += 1
        with pytest.raises(ConstraintConflict) as caught:
            must_link_groups(check_constraints(n, **given))
        chain = caught.value.chain
        assert len(chain) == shortest + 1
        assert must[chain[:-1], chain[1:]].all()
        assert cannot[chain[0], chain[-1]]
    assert 50 < n_conflicts < 270


def test_a_long_conflict_is_whole_and_its_message_short():
    n = 100_000
    links = np.column_stack([np.arange(n - 1), np.arange(1, n)])
    with pytest.raises(ConstraintConflict, match=r"0, 1, 2, .*\.\.\..*99999") as caught:
        must_link_groups(check_constraints(n, links, [(0, n - 1)]))
    assert len(str(caught.value)) < 600
    assert pickle.loads(pickle.dumps(caught.value)).chain == list(range(n))


def test_very_many_long_conflicts_give_a_valid_chain():
    n = 200_000
    rows = np.arange(n)
    links = np.column_stack([rows[:-1], rows[1:]])
    with pytest.raises(ConstraintConflict) as caught:
        must_link_groups(check_constraints(n, links, rows.reshape(2, -1).T))
    assert caught.value.chain == list(range(n // 2 + 1))


def test_unequal_weights_get_a_warning():
    matrix = sparse.coo_array(([1, 2], ([0, 2], [1, 3])), shape=(4, 4))
    with pytest.warns(UserWarning, match="unequal weights"):
        must_link_groups(check_constraints(4, matrix))


@pytest.mark.parametrize("seed", range(20))
def test_sets_refuse_exactly_the_forbidden_joins(seed):
    rng = np.random.default_rng(seed)
    n = 600
    classes = np.where(rng.random(n) < 0.005, np.arange(n), -1)
    cannot = rng.integers(n, size=(rng.choice([0, 5, 300]), 2))
    cannot = cannot[cannot[:, 0] != cannot[:, 1]]
    # Rows of one source are far apart and most tries are near, so large sets meet many times.
    sources = np.arange(n) % rng.choice([5, 70, 150, 290, n])
    first = rng.integers(n, size=3000)
    tries = np.column_stack([first, (first + rng.geometric(0.1, len(first))) % n])

    sets, expected = np.arange(n), []
    for i, j in tries:
        union = (sets == sets[i]) | (sets == sets[j])
        clash = union[cannot].all(axis=1).any() or np.count_nonzero(classes[union] >= 0) > 1
        expected.append(sets[i] != sets[j] and not clash and np.bincount(sources[union]).max() < 2)
        if expected[-1]:
            sets[union] = sets[i]
    barriers = check_constraints(n, None, cannot, classes, sources).barriers
    assert barriers.sets(np.arange(n)).join_pairs(tries).tolist() == expected
