import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial import KDTree

from eacc import cut, describe, linkage, plot
from eacc.plot._style import BROKEN, INK, NOISE, PALETTE

X = np.array([[0, 0], [0, 1], [1, 0.1], [9, 9], [9, 7], [4, 4.5]])
LABELS = [0, 0, 0, 1, 1, -1]
AWKWARD = ["$x^$", "$x^$", "$x^$", "_a", "_a", None]
Z = linkage(X)

pyplot.switch_backend("agg")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def texts(items):
    return [item.get_text() for item in items]


def drawn(ax, kind):
    return [collection for collection in ax.collections if isinstance(collection, kind)]


@pytest.mark.parametrize(
    "draw",
    [
        lambda **options: plot.clusters(X, AWKWARD, partial_labels=AWKWARD, **options),
        lambda **options: plot.clusters(pd.DataFrame(X, columns=["$x^$", "_a"]), LABELS, **options),
        lambda **options: plot.confidence(X, np.zeros(6), **options),
        lambda **options: plot.dendrogram(Z, AWKWARD, row_names=AWKWARD, **options),
        lambda **options: plot.coassociation(np.eye(6), AWKWARD, **options),
        lambda **options: plot.profiles(
            describe(X, AWKWARD, feature_names=AWKWARD[2:4]), **options
        ),
    ],
)
def test_draws_any_name_on_a_given_or_new_axes(draw):
    figure = Figure()
    ax = figure.subplots()
    assert draw(ax=ax) is ax
    figure.draw_without_rendering()
    assert not pyplot.get_fignums()
    assert draw().figure is pyplot.gcf()


def test_clusters_have_their_rows_colours_and_names():
    ax = plot.clusters(X, LABELS, partial_labels=AWKWARD)
    rows = {to_hex(c.get_facecolor()[0]): c.get_offsets().tolist() for c in ax.collections}
    assert rows == {
        to_hex(PALETTE[0]): X[:3].tolist(),
        to_hex(PALETTE[1]): X[3:5].tolist(),
        NOISE: X[5:].tolist(),
    }
    assert texts(ax.get_legend().get_texts()) == ["0: $x^$", "1: _a", "noise", "label (5)"]
    assert texts(plot.clusters(X, AWKWARD).get_legend().get_texts()) == ["$x^$", "_a", "noise"]


def test_broken_constraints_are_red():
    ax = plot.clusters(
        X,
        LABELS,
        must_link=[(0, 1), (3, 0)],
        cannot_link=[(3, 4), (2, 5)],
        partial_labels=["a", "a", None, "a", None, None],
    )
    lines = [
        (to_hex(c.get_color()[0]), np.array(c.get_segments()).tolist())
        for c in drawn(ax, LineCollection)
    ]
    expected = [(INK, [0, 1]), (BROKEN, [0, 3]), (INK, [2, 5]), (BROKEN, [3, 4])]
    assert lines == [(colour, [X[pair].tolist()]) for colour, pair in expected]
    rings = {line.get_color(): line.get_xydata().tolist() for line in ax.lines}
    assert rings == {INK: X[:2].tolist(), BROKEN: X[3:4].tolist()}


def test_rows_that_share_a_cluster_and_a_source_are_crossed():
    ax = plot.clusters(X, LABELS, sources=["a", "b", "a", "a", "b", "b"])
    [crosses] = ax.lines
    assert (crosses.get_marker(), crosses.get_color()) == ("x", BROKEN)
    assert crosses.get_xydata().tolist() == X[[0, 2]].tolist()
    assert texts(ax.get_legend().get_texts())[-1] == "broken source (2)"


@pytest.mark.parametrize("form", [np.float32, sparse.csr_array, lambda rows: 1e160 * rows])
def test_many_clusters_in_many_features_are_drawn_apart(form):
    classes = np.arange(600) % 30
    rows = form(np.eye(40)[classes] + 0.1 * np.random.default_rng(0).normal(size=(600, 40)))
    places = plot.confidence(rows, -np.arange(600)).collections[0].get_offsets()
    nearest = KDTree(places).query(places, 6)[1]
    assert (classes[nearest] == classes[:, None]).mean() > 0.98
    ax = plot.clusters(rows, classes)
    assert len(ax.texts) > 20
    for text in ax.texts:
        assert list(text.get_position()) in places[classes == int(text.get_text())].tolist()


@pytest.mark.parametrize("columns", [["mass", "island", "empty"], ["mass", "same"], ["mass"]])
def test_every_row_of_a_mixed_table_is_drawn(columns):
    table = pd.DataFrame({"mass": [1e3, None, 2e3, 8e3, 9e3], "island": [*"aaab", None]})
    table = table.assign(empty=np.nan, same=1)[columns]
    across = plot.clusters(table, np.zeros(5)).collections[0].get_offsets()[:, 0]
    assert (np.diff(across[[0, 2, 1, 3]]) * (across[3] - across[0]) > 0).all()


def test_the_legend_owns_up_to_what_is_left_out():
    rows = np.arange(6000)
    ax = plot.clusters(rows[:, None], rows // 2, must_link=rows.reshape(-1, 2))
    legend = texts(ax.get_legend().get_texts())
    assert legend[10:] == ["and 2,990 more", "must-link (100 of 3,000)"]
    assert sum(len(dots.get_offsets()) for dots in drawn(ax, PathCollection)) == 6000


@pytest.mark.parametrize("scale", [1, 1e160])
def test_a_plane_in_many_features_keeps_its_shape(scale):
    basis = np.linalg.qr(np.random.default_rng(0).normal(size=(7, 2)))[0]
    points = plot.clusters(scale * X @ basis.T, np.zeros(6)).collections[0].get_offsets()
    assert np.allclose(linkage(np.array(points) / scale), Z)


def test_doubtful_rows_are_small_and_on_top():
    dots = plot.confidence(X, [0.3, -0.2, 0.9, 0.5, 0.1, 0.0]).collections[0]
    assert np.array_equal(dots.get_offsets(), X[[2, 3, 0, 4, 5, 1]])
    assert (np.diff(dots.get_array()) < 0).all()
    assert (np.diff(dots.get_sizes()) < 0).all()


@pytest.mark.parametrize("max_leaves", [2, 12, 60, 61])
def test_dendrogram_is_scipys(max_leaves):
    tree = linkage(np.random.default_rng(0).normal(size=(60, 2)))
    expected = hierarchy.dendrogram(tree, max_leaves, "lastp", no_plot=True)
    ax = plot.dendrogram(tree, max_leaves=max_leaves)
    assert texts(ax.get_xticklabels()) == expected["ivl"]
    corners = {tuple(line[1]) for line in ax.collections[0].get_segments()}
    assert corners == {
        ((x - 5) / 10, ys[1])
        for xs, ys in zip(expected["icoord"], expected["dcoord"], strict=True)
        for x in xs
    }


def test_only_branches_within_a_cluster_have_its_colour():
    def colours(labels):
        lines = plot.dendrogram(Z, labels, max_leaves=2).collections[0]
        return {to_hex(colour) for colour in lines.get_color()}

    assert colours(cut(Z, 2)) == {to_hex(PALETTE[0]), to_hex(PALETTE[1])}
    assert colours([0, 1, 0, 2, 2, 0]) == {INK, to_hex(PALETTE[2])}


def test_a_deep_dendrogram_needs_no_recursion():
    chain = linkage(np.arange(1500.0)[:, None] ** 2, "single")
    assert len(plot.dendrogram(chain, max_leaves=1500).collections[0].get_segments()) == 2998


@pytest.mark.parametrize(("n_blocks", "size"), [(3, 4), (3, 200), (300, 20)])
@pytest.mark.parametrize("labelled", [False, True])
def test_coassociation_gathers_shuffled_blocks(n_blocks, size, labelled):
    block = np.random.default_rng(0).permutation(n_blocks * size) // size
    members = sparse.csr_array((np.ones(len(block)), (np.arange(len(block)), block)))
    ax = plot.coassociation(members @ members.T, block if labelled else None)
    cells = ax.images[0].get_array()
    assert np.array_equal(cells, np.kron(np.eye(n_blocks), np.ones([len(cells) // n_blocks] * 2)))
    assert len(ax.patches) == labelled * min(n_blocks, 20)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plot.clusters(X, [0, 1]), "labels has 2 entries, but there are 6 rows"),
        (lambda: plot.clusters(X * np.nan, LABELS), "NaN"),
        (lambda: plot.clusters(X, LABELS, must_link=[(0, 6)]), "must_link"),
        (lambda: plot.confidence(X, [0.5]), "each of the 6 rows"),
        (lambda: plot.dendrogram(X), "linkage matrix"),
        (lambda: plot.dendrogram(Z, max_leaves=1), "max_leaves"),
        (lambda: plot.dendrogram(Z, row_names=["a"]), "row_names has 1"),
        (lambda: plot.coassociation(X), "square"),
    ],
)
def test_bad_input_leaves_no_figure(draw, message):
    with pytest.raises(ValueError, match=message):
        draw()
    assert not pyplot.get_fignums()


def test_a_reordered_series_is_aligned():
    frame, labels = pd.DataFrame(X), pd.Series(LABELS)[::-1]
    assert plot.clusters(frame, labels).collections[1].get_offsets().tolist() == X[:3].tolist()
    dots = plot.confidence(frame, pd.Series(-np.arange(6.0))[::-1]).collections[0]
    assert dots.get_offsets().tolist() == X.tolist()


@pytest.mark.parametrize("form", [lambda result: result, pd.DataFrame])
def test_profiles_have_a_bar_for_each_score(form):
    table = pd.DataFrame({"spent": [1200, 1400, 5, 7, 9], "plan": [*"aabba"]})
    result = describe(table, ["big", "big", "small", "small", "small"])
    ax = plot.profiles(form(result))
    assert [bar.get_width() for bar in ax.patches] == result.score.tolist()
    assert texts(ax.get_yticklabels())[:3] == ["big", "spent: 1,300 (all: 9)", "plan: a (all: a)"]


def test_profiles_own_up_to_what_is_left_out():
    ax = plot.profiles(describe(np.eye(30), range(30)))
    assert len(ax.patches) == 100
    assert "100 of 150" in ax.get_title()
