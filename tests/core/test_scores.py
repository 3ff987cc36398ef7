from itertools import permutations

import numpy as np
import pytest

from eacc import consistency_index, violations


@pytest.mark.parametrize("seed", range(30))
def test_consistency_index_is_the_best_of_all_matchings(seed):
    rng = np.random.default_rng(seed)
    true, found = rng.integers(rng.integers(1, 6), size=25), rng.integers(-1, seed % 6, size=25)
    best = max(np.mean(np.array(matching)[true] == found) for matching in permutations(range(5)))
    assert consistency_index(true, found) == pytest.approx(best)
    assert consistency_index([f"class {c}" for c in true], found) == pytest.approx(best)


def test_consistency_index_of_very_many_clusters():
    rows = np.arange(100_000)
    assert consistency_index(rows // 2, rows[::-1]) == 0.5


def test_consistency_index_needs_a_class_for_each_row():
    with pytest.raises(ValueError, match="holds nan"):
        consistency_index([0, np.nan], [0, 1])
    with pytest.raises(ValueError, match="got 3 and 2"):
        consistency_index([0, 1, 2], [0, 1])


def test_noise_breaks_must_links_and_no_cannot_links():
    pairs = [(0, 1), (1, 2), (3, 4), (4, 0)]
    broken = violations([0, 0, 1, -1, -1], must_link=pairs, cannot_link=pairs)
    assert broken.must_link.tolist() == [[0, 4], [1, 2], [3, 4]]
    assert broken.cannot_link.tolist() == [[0, 1]]
    assert broken.rows.shape == (0,)


def test_rows_outside_their_class_s_cluster():
    known = ["a", "a", "a", "b", "b", "b", "alone", None]
    broken = violations([0, 0, 1, 1, 1, -1, 0, 0], partial_labels=known)
    assert broken.rows.tolist() == [2, 5]
    assert broken.must_link.shape == broken.cannot_link.shape == (0, 2)
