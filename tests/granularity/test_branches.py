import numpy as np
import pytest
from oracles.granularity import disjoint_choices, leaves_of_branches
from scipy import sparse
from scipy.cluster.hierarchy import linkage

from eacc._evidence.graph import Graph
from eacc._granularity.branches import best_branches, leaf_runs, least_up
from eacc._granularity.strongest import strongest_edges
from eacc._granularity.tree import build_tree


@pytest.mark.parametrize("seed", range(20))
def test_the_passes_over_a_tree_are_the_naive_ones(seed):
    rng = np.random.default_rng(seed)
    children = linkage(rng.random((rng.integers(2, 9), 2)))[:, :2].astype(np.intp, order="C")
    leaves = leaves_of_branches(children)
    own = rng.normal(size=len(leaves))
    within = [[set(inner) <= set(outer) for inner in leaves] for outer in leaves]
    assert least_up(children, own).tolist() == [own[mask].min() for mask in within]

    starts, stops = leaf_runs(children)
    for branch, members in enumerate(leaves):
        assert sorted(starts[members]) == list(range(starts[branch], stops[branch]))

    best = max(disjoint_choices(children, len(leaves) - 1), key=lambda chosen: own[chosen].sum())
    assert best_branches(children, own).tolist() == sorted(best)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("count", [1, 7, 60])
def test_the_strongest_edges_are_the_largest_of_each_row(form, count):
    matrix = np.random.default_rng(count).integers(6, size=(40, 40), dtype=np.uint8)
    kept = strongest_edges(Graph.of(form(matrix)), count).toarray()
    np.fill_diagonal(matrix, 0)
    assert ((kept == 0) | (kept == matrix)).all()
    np.testing.assert_array_equal(np.sort(kept)[:, -count:], np.sort(matrix)[:, -count:])
    assert np.count_nonzero(kept, axis=1).max() <= count


def test_tied_edges_make_no_hubs():
    kept = strongest_edges(Graph.of(np.ones((300, 300))), 10)
    assert np.bincount(kept.indices).max() < 30


@pytest.mark.parametrize("seed", range(10))
def test_bridges_and_cuts_are_sums_of_flows(seed):
    rng = np.random.default_rng(seed)
    upper = rng.random((30, 30)) * (rng.random((30, 30)) < 0.03 * (1 + seed))
    sizes = rng.integers(1, 5, size=30).astype(float)
    tree = build_tree(Graph.of(sparse.csr_array(upper + upper.T)), sizes)
    flows = tree.flows.toarray() * np.outer(sizes, sizes)
    leaves = leaves_of_branches(tree.children)
    bridges = [flows[np.ix_(leaves[a], leaves[b])].sum() for a, b in tree.children]
    cuts = [np.delete(flows[members], members, axis=1).sum() for members in leaves]
    np.testing.assert_allclose(tree.bridges, bridges, atol=1e-9)
    np.testing.assert_allclose(tree.cuts, cuts, atol=1e-9)
    assert tree.sizes.tolist() == [sizes[members].sum() for members in leaves]
