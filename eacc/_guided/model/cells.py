"""A fine cut of one member's consensus, small enough to merge afresh after every answer."""

import numpy as np
from scipy import sparse

from eacc._core.inputs.labels import number_by_first_row
from eacc._core.types import Indices
from eacc._guided import settings
from eacc._guided.arithmetic import Table, centres, indicator, sample, squared_distances
from eacc._guided.features.views import View
from eacc._guided.model.answers import Answers
from eacc._guided.model.merging import merge_cells
from eacc._hierarchy.affinities import link_affinities
from eacc._hierarchy.cutting import labels_after
from eacc._neighbors import NearestRows

Pull = tuple[Indices, Table]  # some cells, and the log-odds that answers add between each two

LEAST_PARTED = 0.002  # a few edges; it keeps the ratio of two clean cuts near 1

_FAINT = 1e-5  # an affinity that outweighs no evidence, and settles the merges that have none
_TRACE = 1e-9  # keeps the distance between equal centres positive


class Cells:
    """About ``count`` cells, from the co-association, places and weights of the points."""

    def __init__(
        self, coassociation: sparse.csr_array, view: View, points: Table, weights: Table, count: int
    ) -> None:
        self.view, self.of_point = view, _cut(coassociation, points, weights, count)
        self._pieces: dict[tuple[int, bool, float], Indices] = {}
        self.sizes = np.bincount(self.of_point, weights).astype(np.float32)
        members = indicator(self.of_point, len(self.sizes), weights)
        # The share of each point's neighbours that lie in each cell.
        self.overlap = overlap = coassociation @ members
        self._links = (members.T @ overlap).tocoo()
        overlap.data /= np.repeat(overlap.sum(axis=1), np.diff(overlap.indptr))
        shared = overlap.T.multiply(weights) @ overlap
        self._shared = sparse.triu(shared.astype(np.float32), 1)

        # A small cell's own centre is noisy, so it is averaged with those of the cells around.
        middles = (members.T @ overlap) @ centres(points, self.of_point, weights)
        self._middles = middles / self.sizes[:, None]
        if view.by_direction:
            self._middles /= np.linalg.norm(self._middles, axis=1, keepdims=True).clip(0.25, 1)

    def merge(
        self,
        n_clusters: int,
        even: bool,
        pull: Pull | None = None,
        largest: float = np.inf,
        among: Indices | slice = slice(None),
    ) -> Indices:
        """Each cell's cluster: by shared neighbours towards even sizes, or else by distance.

        The first follows any shape, but splits large classes and joins small ones. A cluster is
        slow to outgrow the ``largest`` share of the weight.
        """
        sums = squared_distances(self._middles, self._middles)
        sums += sums.T + _TRACE
        if even:
            sums = _FAINT / (1 + 2 * sums) ** 2
        sums *= np.outer(self.sizes, self.sizes)
        if even:
            for ends in self._shared.coords, self._shared.coords[::-1]:
                sums[ends] += self._shared.data
        limit = largest * self.sizes.sum(), settings.OVERSIZE
        sums, sizes = sums[among][:, among], self.sizes[among]
        return merge_cells(sums, sizes, n_clusters, pull, even, not even, limit)

    def around_labels(self, width: int, even: bool, answers: Answers, largest: float) -> Indices:
        """Clusters in which the known classes have only the pieces that are densely labelled.

        Where labels are dense, a large piece without any is evidence of another class.
        """
        if (key := (width, even, largest)) not in self._pieces:
            self._pieces[key] = self.merge(2 * width, even, None, largest)
        pieces = self._pieces[key]
        sizes, ends = np.bincount(pieces, self.sizes), self.of_point[answers.points]
        counts = (indicator(pieces[ends], len(sizes)).T @ answers.counts).toarray()
        totals = counts.sum(axis=1)
        density = totals @ ((totals - 1) / sizes) / max(totals.sum(), 1)  # as a label sees it
        rest = np.flatnonzero((totals <= settings.DENSE * density * sizes)[pieces])
        clusters, n_unknown = counts.argmax(axis=1)[pieces], width - answers.n_classes
        if len(rest) < n_unknown:
            return self.merge(width, even, None, largest)
        clusters[rest] = answers.n_classes + self.merge(n_unknown, even, None, largest, rest)
        return clusters

    def parted(self, clusters: Indices) -> float:
        """The co-association that the clusters part, as a share of what chance would part.

        A cluster of a row or two parts nothing and explains nothing, so it is charged for.
        """
        links, sizes = self._links, np.bincount(clusters, self.sizes)
        cut = links.data[clusters[links.row] != clusters[links.col]].sum() / links.data.sum()
        by_chance = 1 - sizes @ sizes / sizes.sum() ** 2
        for_outliers = (sizes.clip(1) ** -3).sum() / len(sizes) ** 2
        return float(cut / (by_chance or 1) + for_outliers + LEAST_PARTED)

    def pull(self, answers: Answers) -> Pull:
        """Must-links less cannot-links between the cells of the answered rows."""
        cells, ends = np.unique(self.of_point[answers.points], return_inverse=True)
        of_pairs = np.zeros((len(cells), len(cells)), np.float32)
        np.add.at(of_pairs, tuple(ends[answers.pairs.T]), answers.pulls)
        # A surplus of must-links would draw everything into one cluster, so it is taken off evenly.
        spread = (np.bincount(ends) / max(len(ends), 1)).astype(np.float32)
        of_pairs -= np.outer(float(max(answers.pulls.sum(), 0)) * spread, spread)

        # The labels of a class imply count² pairs, but are only count answers.
        counts = np.bincount(answers.classes)
        classes = np.zeros((len(counts), len(cells)), np.float32)
        np.add.at(
            classes, (answers.classes, ends[answers.labelled]), counts[answers.classes] ** -0.5
        )
        total = classes.sum(axis=0)
        of_labels = 2 * (classes.T @ classes) - np.outer(total, total)
        return cells, of_pairs + of_pairs.T + settings.LABEL_PULL * of_labels


def _cut(coassociation: sparse.csr_array, points: Table, weights: Table, count: int) -> Indices:
    """Cells by average link. If the graph has too many pieces, near ones share a cell."""
    if count == len(points):
        return np.arange(count)
    tree = link_affinities(coassociation)
    cells = labels_after(tree, min(len(points) - count, int(np.sum(tree[:, 2] > 0))))
    if cells.max() < count:
        return cells
    middles = centres(points, cells, weights)
    nearest = NearestRows(middles[sample(count, len(middles))]).find(middles, None)
    return number_by_first_row(nearest[cells])
