"""``n_clusters="auto"``, through the estimators."""

import pickle
from functools import partial

import numpy as np
import pytest
from sklearn.datasets import load_digits, load_iris, make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

from eacc import EAC, GuidedEAC, violations

ESTIMATORS = {"kmeans": EAC, "graph": partial(EAC, ensemble="graph"), "guided": GuidedEAC}


@pytest.fixture(params=ESTIMATORS)
def auto(request):
    return ESTIMATORS[request.param]("auto", random_state=0)


def nested(n_rows=720):
    """Twelve blobs, in three groups of four that touch."""
    fine = np.arange(n_rows) % 12
    groups = np.array([[0, 0], [30, 0], [15, 30]])[fine // 4]
    centres = groups + 5.5 * np.column_stack([fine % 2, fine // 2 % 2])
    return np.random.default_rng(0).normal(centres), fine


def first_labels(y, count):
    return np.where(np.arange(len(y)) < count, y, -1)


@pytest.mark.parametrize(
    ("X", "y"),
    [
        make_moons(400, noise=0.07, random_state=1),
        make_circles(800, noise=0.06, factor=0.4, random_state=0),
        make_blobs([600, 100, 25], centers=[[0, 0], [12, 0], [0, 12]], random_state=0),
        make_blobs(900, n_features=30, centers=30, random_state=0),
    ],
    ids=["moons", "rings", "unequal", "many"],
)
def test_clear_clusters_are_counted(auto, X, y):
    assert auto.fit(X).n_clusters_ == pytest.approx(y.max() + 1, rel=0.05)
    assert adjusted_rand_score(y, auto.labels_) > 0.95


@pytest.mark.parametrize("shape", [(1500, 2), (600, 20)])
@pytest.mark.parametrize("draw", ["random", "standard_normal"])
def test_no_structure_is_one_cluster(auto, draw, shape):
    auto.fit(getattr(np.random.default_rng(0), draw)(shape))
    assert auto.n_clusters_ == 1
    assert not auto.labels_.any()


def test_one_unlucky_null_makes_no_clusters_of_noise():
    for seed in range(8):
        X = np.random.default_rng(seed).random((1000, 2))
        assert GuidedEAC("auto", random_state=0).fit(X).n_clusters_ == 1


def test_a_common_factor_hides_no_clusters():
    rng, y = np.random.default_rng(0), np.arange(300) % 2
    X = rng.normal(0, 10, (300, 1)) + rng.normal(0, 0.5, (300, 5)) + np.outer(y, [4, -4, 0, 0, 0])
    assert adjusted_rand_score(y, GuidedEAC("auto", random_state=0).fit_predict(X)) > 0.5


def test_combinations_of_discrete_values_are_not_the_clusters():
    rng, y = np.random.default_rng(0), np.arange(900) % 2
    flags = y[:, None] ^ (rng.random((900, 4)) < 0.25)
    X = np.c_[flags, rng.normal(y[:, None], size=(900, 10))]
    assert GuidedEAC("auto", random_state=0).fit(X).n_clusters_ == 2


def test_a_rare_value_does_not_join_a_few_common_ones(auto):
    X = np.array([(a, b) for a in range(3) for b in range(2)]).repeat([200] * 5 + [2], axis=0)
    assert auto.fit(X).n_clusters_ >= 5


def test_many_rows_do_not_split_touching_blobs_by_chance():
    centres = [(4.0 * a, 4.0 * b) for a in range(8) for b in range(8)]
    X, _ = make_blobs(16_000, centers=centres, random_state=0)
    assert 55 <= GuidedEAC("auto", n_partitions=60, random_state=0).fit(X).n_clusters_ <= 75


def test_a_wide_gap_hides_no_finer_clusters(auto):
    X, y = load_digits(return_X_y=True)
    X[y < 5] += 10
    assert 8 <= auto.fit(X[:900]).n_clusters_ <= 20


def test_repeats_count_only_among_few_distinct_rows(auto):
    assert auto.fit(np.eye(2)).n_clusters_ == 1
    assert auto.fit(np.ones((300, 2))).n_clusters_ == 1
    assert auto.fit(np.eye(2).repeat(50, axis=0)).n_clusters_ == 2
    X, _ = make_blobs(300, centers=[[0, 0], [0, 15], [15, 0]], random_state=0)
    assert auto.fit(X.repeat(2, axis=0)).n_clusters_ == 3


def test_the_number_follows_labels_and_forgets_them(auto):
    X, fine = nested()
    guess = auto.fit(X).labels_
    assert auto.recluster(partial_labels=first_labels(fine, 48)).n_clusters_ == 12
    assert auto.recluster(partial_labels=first_labels(fine // 4, 24)).n_clusters_ == 3
    assert auto.recluster(partial_labels=np.zeros(len(X), int)).n_clusters_ == 1
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(auto)).recluster().labels_, guess)


@pytest.mark.parametrize("blobs_per_class", [1, 4])
def test_unseen_classes_are_counted_at_the_labels_granularity(auto, blobs_per_class):
    X, fine = nested()
    known = first_labels(np.where(fine < 8, fine // blobs_per_class, -1), 60)
    assert auto.fit(X, partial_labels=known).n_clusters_ - 12 // blobs_per_class in (0, 1)


@pytest.mark.parametrize("blobs_per_class", [1, 4])
def test_the_number_follows_pairs_although_some_are_wrong(auto, blobs_per_class):
    X, fine = nested()
    pairs = np.random.default_rng(0).choice(len(X), (200, 2), replace=False)
    same = np.equal(*(fine // blobs_per_class)[pairs.T]) ^ (np.arange(200) < 6)
    auto.fit(X, must_link=pairs[same], cannot_link=pairs[~same])
    assert auto.n_clusters_ == pytest.approx(12 // blobs_per_class, rel=0.2)


def test_labels_reveal_classes_that_the_data_do_not_part(auto):
    X, y = load_iris(return_X_y=True)
    assert auto.fit(X, partial_labels=np.where(np.arange(150) % 10, -1, y)).n_clusters_ == 3
    assert auto.recluster(partial_labels=first_labels(np.arange(150), 40)).n_clusters_ >= 40


@pytest.mark.parametrize(
    "options", [{"penalty": np.inf}, {"linkage": "single"}, {"linkage": "complete"}]
)
def test_hard_constraints_hold(options):
    X, _ = make_blobs(200, centers=[[0, 0], [20, 0]], shuffle=False, random_state=0)
    links = {"must_link": [(0, 199)], "cannot_link": np.transpose(np.triu_indices(5, 1))}
    model = EAC("auto", random_state=0, **options).fit(X, **links)
    assert not any(map(len, violations(model.labels_, **links)))
    assert model.n_clusters_ == 5


@pytest.mark.parametrize("wrong", [0, 0.1, 0.3])
def test_a_table_of_labels_gives_its_own_number(wrong):
    rng = np.random.default_rng(0)
    table = np.tile(np.arange(500)[:, None] % 5, 20)
    table = np.where(rng.random(table.shape) < wrong, rng.integers(5, size=table.shape), table)
    assert EAC("auto", ensemble="labels").fit(table).n_clusters_ == 5


def test_rows_of_no_weight_make_no_cluster(auto):
    X, y = make_blobs(400, centers=[[0, 0], [0, 15], [15, 0], [15, 15]], random_state=0)
    assert auto.fit(X, sample_weight=(y > 0) * 1e6).n_clusters_ == 3


def test_suggested_rows_find_the_unseen_classes():
    X, fine = nested()
    known = first_labels(np.where(fine < 8, fine, -1), 60)
    model = GuidedEAC("auto", random_state=0).fit(X, partial_labels=known)
    assert set(fine[model.suggest_points(8)]) >= {8, 9, 10, 11}


@pytest.mark.parametrize("blobs_per_class", [1, 4])
def test_suggested_pairs_settle_the_number(blobs_per_class):
    """In most runs: about one in eight stalls on the way down."""
    X, fine = nested()

    def settled(seed):
        model, pairs = GuidedEAC("auto", random_state=seed).fit(X), np.empty((0, 2), int)
        for _ in range(6):
            pairs = np.concatenate([pairs, model.suggest_pairs(10)])
            same = np.equal(*(fine // blobs_per_class)[pairs.T])
            model.recluster(must_link=pairs[same], cannot_link=pairs[~same])
        return model.n_clusters_

    assert np.median([*map(settled, range(9))]) == pytest.approx(12 // blobs_per_class, rel=0.1)
