"""What GuidedEAC makes of answers."""

import tracemalloc
from copy import deepcopy

import numpy as np
import pytest
from guided_cases import fitted, judge, reveal, score, wide_rows
from scipy import sparse
from scipy.spatial import KDTree
from sklearn.datasets import load_digits, load_iris, load_wine, make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from eacc import GuidedEAC, consistency_index, sample_pairs, violations


@pytest.fixture(scope="module")
def digits():
    X, y = (part[:900] for part in load_digits(return_X_y=True))
    return X, y, fitted(X, 10)


def four_corners():
    return make_blobs(400, centers=[(0, 0), (0, 9), (9, 0), (9, 9)], random_state=0)


def test_features_in_mixed_units_need_no_answers():
    X, y = load_wine(return_X_y=True)
    model = fitted(X[::2], 3)
    assert consistency_index(y[::2], model.labels_) > 0.9
    assert consistency_index(y[1::2], model.predict(X[1::2])) > 0.9
    np.testing.assert_array_equal(model.predict(X[::2]), model.labels_)


def test_rings_are_not_cut_straight():
    X, y = make_circles(600, factor=0.4, noise=0.04, random_state=0)
    assert consistency_index(y, fitted(X, 2).labels_) > 0.99


def test_one_wild_value_does_not_hide_its_feature():
    X, y = make_blobs(300, centers=[(0, 0), (9, 0), (18, 0)], random_state=0)
    X[-1, 0] = 1e12
    assert consistency_index(y, fitted(X, 3, partial_labels=reveal(y, range(20))).labels_) > 0.95


@pytest.mark.parametrize("bit", [1, 2])
def test_answers_choose_between_equally_good_clusterings(bit):
    X, corner = four_corners()
    y = corner & bit
    pairs = sample_pairs(np.zeros(400), 20, random_state=0)
    for answers in judge(y, pairs), {"partial_labels": reveal(y, range(12))}:
        assert consistency_index(y, fitted(X, 2, **answers).labels_) > 0.99


def test_labels_find_the_feature_that_matters():
    X = np.random.default_rng(0).normal(size=(500, 20))
    y = (X[:, 7] > 0).astype(int)
    assert consistency_index(y, fitted(X, 2, partial_labels=reveal(y, range(50))).labels_) > 0.88


def test_clusters_that_no_answer_touches_are_kept():
    X, y = four_corners()
    model = fitted(X, 4, partial_labels=reveal(y, np.flatnonzero(y < 2)[:60]))
    assert consistency_index(y, model.labels_) > 0.99
    assert model.cluster_classes_.tolist().count(None) == 2


def test_must_links_alone_do_not_make_one_giant_cluster():
    X, y = load_wine(return_X_y=True)
    links = judge(y, sample_pairs(np.zeros(len(y)), 900, random_state=0))["must_link"]
    assert consistency_index(y, fitted(X, 3, must_link=links).labels_) > 0.98


def test_a_wrong_label_is_overruled_unless_it_is_hard():
    X, y = four_corners()
    known = reveal(y, range(90))
    known[:12] = (y[:12] + 1) % 4
    model = fitted(X, 4, partial_labels=known)
    assert consistency_index(y, model.labels_) == 1
    model.set_params(error_rate=0).recluster(partial_labels=known)
    assert violations(model.labels_, partial_labels=known).ok
    assert consistency_index(y[12:], model.labels_[12:]) > 0.95


def test_the_heavier_of_two_contradicting_answers_wins():
    X, _ = four_corners()

    def together(must, cannot):
        must, cannot = (sparse.coo_array(([w], ([0], [1])), (400, 400)) for w in (must, cannot))
        first, second = fitted(X, 4, must_link=must, cannot_link=cannot).labels_[:2]
        return first == second

    assert together(1e300, 2)
    assert not together(2, 1e300)


def test_more_classes_than_clusters_joins_the_most_alike():
    X, y = load_iris(return_X_y=True)
    with pytest.warns(UserWarning, match="3 classes"):
        model = fitted(X, 2, partial_labels=reveal(y, range(0, 150, 5)))
    np.testing.assert_array_equal(model.labels_, y > 0)


def test_random_labels_beat_a_support_vector_machine(digits):
    X, y, model = digits
    leads = []
    for rows in np.random.default_rng(0).permutation(900).reshape(10, 90)[:5]:
        rival = SVC(C=10).fit(scale(X)[rows], y[rows]).predict(scale(X))
        labels = model.recluster(partial_labels=reveal(y, rows)).labels_
        leads.append(consistency_index(y, labels) - consistency_index(y, rival))
    assert np.mean(leads) > 0.01


@pytest.mark.parametrize("of_pairs", [False, True])
def test_chosen_answers_teach_more_than_random_ones(of_pairs):
    X, y = wide_rows([200, 100, 60, 40, 30, 20, 20, 15, 15, 10, 10, 10], spread=1.2)
    kinds = ("chosen pairs", "random pairs") if of_pairs else ("chosen labels", "random labels")
    chosen, random = (np.mean([score(X, y, kind, 60, seed) for seed in range(3)]) for kind in kinds)
    assert chosen > random + 0.02


def test_answers_can_be_taken_back(digits):
    X, y, model = digits
    unguided = model.recluster().labels_
    answers = judge(y, model.suggest_pairs(100))
    assert (model.recluster(**answers).labels_ != unguided).any()
    np.testing.assert_array_equal(fitted(X, 10, **answers).confidence_, model.confidence_)
    np.testing.assert_array_equal(model.recluster().labels_, unguided)


def test_wrong_must_links_between_far_rows_do_little_harm():
    X, y = wide_rows([40] * 25)
    pairs = sample_pairs(np.zeros(len(y)), 200, random_state=0)
    answers = judge(y, pairs[20:])
    answers["must_link"] = np.r_[answers["must_link"], pairs[:20]]
    assert consistency_index(y, fitted(X, 25, **answers).labels_) > 0.93


def test_confidence_is_lower_where_the_labels_are_wrong(digits):
    _, y, model = digits
    model.recluster(partial_labels=reveal(y, range(90)))
    right = model.cluster_classes_[model.labels_] == y
    assert roc_auc_score(right, model.confidence_) > 0.8


def test_many_labels_take_little_memory():
    X, y = make_blobs(20_000, centers=[(0, 0), (0, 9), (9, 0)], random_state=0)
    tracemalloc.start()
    try:
        model = GuidedEAC(3, n_partitions=2, random_state=0)
        model.fit(X, partial_labels=reveal(y, range(10_000))).suggest_pairs(10)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 20_000**2 / 2
    assert consistency_index(y, model.labels_) > 0.99


def test_a_class_for_each_row_is_refused_before_any_work():
    X = np.arange(300_000.0)[:, None]
    with pytest.raises(MemoryError, match=r"300,000 clusters or classes .* use EAC"):
        GuidedEAC().fit(X, partial_labels=np.arange(300_000))


@pytest.mark.parametrize("count", [3, 30, 100, None])
@pytest.mark.parametrize("n_features", [20, 150])
def test_labels_of_one_class_do_no_harm(count, n_features):
    rng, y = np.random.default_rng(0), np.arange(1200) % 2
    X = rng.normal(4 * y[:, None] / np.sqrt(n_features), size=(1200, n_features))
    model = fitted(X, 2)
    before = adjusted_rand_score(y, model.labels_)
    model.recluster(partial_labels=reveal(y, np.flatnonzero(y == 0)[:count]))
    assert adjusted_rand_score(y, model.labels_) > before - 0.03 > 0.75


@pytest.mark.parametrize("count", [10, 30, 100])
@pytest.mark.parametrize("n_features", [2, 20, 150])
@pytest.mark.parametrize("label", [0, 1])
def test_labels_from_one_corner_of_a_class_do_no_harm(label, n_features, count):
    rng, y = np.random.default_rng(0), np.arange(1200) % 2
    X = rng.normal(4 * y[:, None] / np.sqrt(n_features), size=(1200, n_features))
    X, y = make_moons(800, noise=0.08, random_state=0) if n_features == 2 else (X, y)
    model, by_place = fitted(X, 2), np.argsort(X[:, 0])
    before = adjusted_rand_score(y, model.labels_)
    model.recluster(partial_labels=reveal(y + 2, by_place[y[by_place] == label][:count]))
    assert adjusted_rand_score(y, model.labels_) > before - 0.03 > 0.75


@pytest.mark.parametrize("n_features", [20, 150])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_many_labels_of_one_class_and_a_few_of_the_others_do_no_harm(n_classes, n_features):
    rng, y = np.random.default_rng(0), np.arange(1600) % n_classes
    X = rng.normal(np.sqrt(8 / n_features) * rng.normal(size=(n_classes, n_features))[y])
    model = fitted(X, n_classes)
    before = adjusted_rand_score(y, model.labels_)
    rows = np.union1d(np.arange(2 * n_classes), np.flatnonzero(y == 0)[::3])
    model.recluster(partial_labels=reveal(y, rows))
    assert adjusted_rand_score(y, model.labels_) > before - 0.03 > 0.6


@pytest.mark.parametrize("n_features", [20, 150])
@pytest.mark.parametrize("seed", range(2))
def test_must_links_within_one_class_do_no_harm(seed, n_features):
    rng, y = np.random.default_rng(seed), np.arange(1600) % 2
    X = rng.normal(4 * y[:, None] / np.sqrt(n_features), size=(1600, n_features))
    model = fitted(X, 2)
    before = adjusted_rand_score(y, model.labels_)
    model.recluster(must_link=2 * rng.permutation(800)[:200].reshape(-1, 2))
    assert adjusted_rand_score(y, model.labels_) > before - 0.03 > 0.7


@pytest.mark.parametrize("seed", range(3))
def test_must_links_between_neighbours_do_not_even_out_the_sizes(seed):
    X, y = make_blobs([600, 220, 70], centers=[(0, 0), (9, 0), (9, 5)], random_state=seed)
    rows = np.arange(0, len(X), 5)
    pairs = np.c_[rows, KDTree(X).query(X[rows], [6])[1]]
    model = fitted(X, 3, must_link=pairs[y[pairs[:, 0]] == y[pairs[:, 1]]])
    assert adjusted_rand_score(y, model.labels_) > 0.95


@pytest.mark.parametrize("seed", range(3))
def test_labels_of_one_class_find_it_where_no_gap_does(seed):
    X = np.random.default_rng(seed).normal(size=(2000, 16))
    y = (X[:, :4].sum(axis=1) > 0).astype(int)
    model = fitted(X, 2, partial_labels=reveal(y, np.flatnonzero(y == 0)[:100]))
    assert consistency_index(y, model.labels_) > 0.8


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("n_columns", [3, 5])
def test_a_known_class_does_not_swallow_one_that_overlaps_it(n_columns, seed):
    """Rows repeat so often that every combination of values has some of the labels."""
    rng, y = np.random.default_rng(seed), np.arange(2000) % 2
    X = y[:, None] ^ (rng.random((2000, n_columns)) < 0.25)
    model = fitted(X, 2, partial_labels=reveal(y, np.flatnonzero(y == 0)[:100]))
    assert consistency_index(y, model.labels_) > 0.72


@pytest.mark.parametrize("seed", range(3))
def test_known_classes_leave_room_for_unknown_ones(seed):
    X, y = wide_rows([100] * 16, spread=1.1, seed=seed)
    model = fitted(X, 16)
    before = adjusted_rand_score(y, model.labels_)
    model.recluster(partial_labels=reveal(y, np.flatnonzero(y < 8)[::10]))
    assert adjusted_rand_score(y, model.labels_) > before - 0.02


def test_true_bounds_do_no_harm(digits):
    _, y, model = digits
    before = adjusted_rand_score(y, model.recluster().labels_)
    bounded = deepcopy(model).set_params(min_cluster_size=78, max_cluster_size=103).recluster()
    assert adjusted_rand_score(y, bounded.labels_) > before - 0.02


@pytest.mark.parametrize("seed", range(3))
def test_bounds_do_not_favour_an_unrelated_split_for_its_sizes(seed):
    """The first class has a far part and a near one. The second column halves all rows."""
    rng, part = np.random.default_rng(seed), np.repeat([0, 1, 2], [230, 140, 630])
    X = np.column_stack([np.array([0, 14, 20])[part], 7 * rng.integers(2, size=1000)])
    model = GuidedEAC(2, random_state=0).fit(X + rng.normal(size=X.shape))
    before = adjusted_rand_score(part == 2, model.labels_)
    model.set_params(min_cluster_size=333, max_cluster_size=694).recluster()
    assert adjusted_rand_score(part == 2, model.labels_) > max(before, 0.3)


def test_memory_grows_about_linearly_with_the_clusters():
    def peak(n_clusters):
        X, _ = make_blobs(1600, n_features=16, centers=n_clusters, random_state=0)
        tracemalloc.start()
        try:
            GuidedEAC(n_clusters, random_state=0).fit(X)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(400) < 2.8 * peak(200)
