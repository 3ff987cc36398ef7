import tracemalloc
from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from eacc._acquisition import sample_pairs, sample_points

CONFIDENCE = np.array([0.5, -0.3, 0.9, 0.1, 0.7, 0.0, 1.0, 0.3])
POOLS_OF_FIVE = {
    "all": list(range(8)),
    "low": [0, 1, 3, 5, 7],
    "high": [0, 2, 4, 6, 7],
    "both": [1, 2, 3, 5, 6],
}
both_samplers = pytest.mark.parametrize("sample", [sample_points, sample_pairs])


@pytest.mark.parametrize(("pool", "rows"), POOLS_OF_FIVE.items())
def test_asking_for_everything_gives_the_pool(pool, rows):
    pairs = [list(pair) for pair in combinations(rows, 2)]
    assert sorted(sample_points(CONFIDENCE, len(rows), pool=pool)) == rows
    assert sorted(sample_pairs(CONFIDENCE, len(pairs), pool=pool, pool_size=5).tolist()) == pairs


@pytest.mark.parametrize(("n_questions", "size"), [(1, 2), (2, 3), (3, 3), (5, 5), (20, 8)])
def test_default_pool_holds_enough_pairs(n_questions, size):
    draws = [sample_pairs(CONFIDENCE, n_questions, pool="low", random_state=s) for s in range(30)]
    assert set(np.ravel(draws)) == set(np.argsort(CONFIDENCE)[:size])


def test_pairs_are_uniform():
    rng = np.random.RandomState(0)
    draws = np.vstack([sample_pairs(CONFIDENCE, 7, random_state=rng) for _ in range(400)])
    counts = Counter(map(tuple, draws))
    assert len(counts) == 28
    assert all(70 < count < 130 for count in counts.values())


def test_ties_are_broken_at_random_and_the_halves_never_overlap():
    draws = [sample_points(np.ones(9), 8, pool="both", random_state=s) for s in range(60)]
    assert all(len(set(rows)) == 8 for rows in draws)
    assert {36 - rows.sum() for rows in draws} == set(range(9))


def test_memory_does_not_grow_with_the_pairs():
    confidence = np.zeros(1_000_000)
    tracemalloc.start()
    pairs = sample_pairs(confidence, np.int32(100_000), random_state=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6
    assert len(np.unique(pairs, axis=0)) == 100_000
    assert (pairs[:, 0] < pairs[:, 1]).all()


@both_samplers
def test_a_seed_fixes_the_draw_of_positions(sample):
    series = pd.Series(CONFIDENCE, index=range(20, 12, -1))
    expected = sample(CONFIDENCE, 4, pool="low", pool_size=6, random_state=3)
    assert np.array_equal(sample(series, 4, pool="low", pool_size=6, random_state=3), expected)
    assert not np.array_equal(sample(series, 4, pool="low", pool_size=6, random_state=4), expected)


@pytest.mark.parametrize("pool", POOLS_OF_FIVE)
def test_no_questions(pool):
    assert sample_points(CONFIDENCE, 0, pool=pool).shape == (0,)
    assert sample_pairs(CONFIDENCE, 0, pool=pool).shape == (0, 2)


@both_samplers
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n_questions": 29}, "length 8 offers only"),
        ({"n_questions": 4, "pool": "low", "pool_size": 3}, "pool_size=3 offers only 3"),
        ({"n_questions": -1}, "n_questions"),
        ({"n_questions": 1.5}, "n_questions"),
        ({"pool": "lowest"}, "'low'"),
        ({"pool": "low", "pool_size": 9}, "from 1 to the 8 rows"),
        ({"confidence": [0.1, np.nan, 0.3]}, "NaN"),
        ({"confidence": np.ma.masked_less(CONFIDENCE, 0)}, "NaN"),
        ({"confidence": np.eye(3)}, r"shape \(3, 3\)"),
    ],
)
def test_bad_arguments(sample, arguments, message):
    with pytest.raises(ValueError, match=message):
        sample(**{"confidence": CONFIDENCE, "n_questions": 2} | arguments)


def test_too_many_pairs_for_memory():
    with pytest.raises(MemoryError, match="fewer questions"):
        sample_pairs(np.zeros(2_000_000), 10**12)
