import numpy as np
import pytest
from oracles.evidence import naive_coassociation, naive_confidence, random_partitions
from scipy import sparse

from eacc import confidence
from eacc._ensemble import Ensemble
from eacc._evidence import accumulate, counting


def evidence_of(table, order=None, n_jobs=None, abstain=False):
    order = np.arange(len(table)) if order is None else order
    return accumulate(Ensemble.of(table.T.astype(np.int32), order), n_jobs, abstain=abstain)


@pytest.mark.parametrize("seed", range(40))
def test_counts_and_confidence_match_the_definitions(seed):
    rng = np.random.default_rng(seed)
    n_rows = rng.choice([2, 31, 32, 33, 150])
    table = random_partitions(
        rng,
        n_rows,
        n_partitions=rng.choice([1, 7, 255, 256]),
        n_clusters=rng.choice([1, 3, 200]),
        missing=rng.choice([0, 0.3, 1], p=[0.5, 0.4, 0.1]),
        repeats=rng.choice([0, 0.5]),
    )
    abstain = seed % 2 == 1
    evidence = evidence_of(table, rng.permutation(n_rows), abstain=abstain)
    expected = naive_coassociation(table, abstain)
    shares = evidence.to_csr()
    np.testing.assert_allclose(shares.toarray(), expected, rtol=1e-15 * abstain)
    assert shares.indices.dtype == shares.indptr.dtype == np.int32
    assert shares.nnz == np.count_nonzero(expected)
    assert evidence.counts.size == len(np.unique(table, axis=0))

    labels = rng.integers(rng.choice([1, 3, n_rows]), size=n_rows)
    wanted = naive_confidence(expected, labels)
    np.testing.assert_allclose(evidence.confidence(labels), wanted, atol=1e-12)
    for matrix in (expected, shares, sparse.coo_matrix(expected)):
        np.testing.assert_allclose(confidence(matrix, labels), wanted, atol=1e-12)
    weights = rng.integers(4, size=n_rows) / 3
    np.testing.assert_allclose(
        evidence.confidence(labels, weights),
        naive_confidence(expected, labels, weights),
        atol=1e-12,
    )


@pytest.mark.parametrize(("n_clusters", "dense"), [(3, True), (300, False)])
@pytest.mark.parametrize("wave_bytes", [1, 2**30])
def test_both_representations_over_many_tasks_and_threads(
    monkeypatch, n_clusters, dense, wave_bytes
):
    monkeypatch.setattr(counting, "_ENTRIES_PER_TASK", 1)
    monkeypatch.setattr(counting, "_WAVE_BYTES", wave_bytes)
    table = random_partitions(np.random.default_rng(0), 1500, 20, n_clusters, missing=0.2)
    evidence = evidence_of(table, n_jobs=2)
    assert evidence.counts.dense == dense
    np.testing.assert_array_equal(evidence.to_csr().toarray(), naive_coassociation(table))


def test_counts_beyond_sixteen_bits():
    table = np.zeros((3, 66_000), dtype=int)
    table[2, :33_000] = 1
    assert evidence_of(table).to_csr().toarray()[0].tolist() == [1, 1, 0.5]


def test_confidence_counts_each_noise_row_as_a_cluster():
    shares = naive_coassociation(random_partitions(np.random.default_rng(0), 6, 9, 2))
    expected = naive_confidence(shares, np.array([0, 0, 2, 3, 1, 1]))
    np.testing.assert_allclose(confidence(shares, ["a", "a", -1, None, "b", "b"]), expected)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (np.eye(3), r"\(2, 2\).*\(3, 3\)"),
        (-np.eye(2), "Negative"),
        (np.eye(2) * np.nan, "NaN"),
        (np.ma.masked_equal(np.eye(2), 0), "missing"),
    ],
)
def test_confidence_refuses_bad_matrices(matrix, message):
    with pytest.raises(ValueError, match=message):
        confidence(matrix, [0, 1])
