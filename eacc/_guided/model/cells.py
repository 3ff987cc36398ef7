"""A fine cut of one view's consensus, small enough to merge afresh after every answer."""

from collections.abc import Iterator

import numpy as np

from eacc._core.inputs.labels import number_by_first_row
from eacc._core.types import Floats
from eacc._guided.model.answers import Answers
from eacc._guided.model.arithmetic import Table, indicator, squared_distances
from eacc._guided.model.merging import merge_cells
from eacc._guided.model.neighbourhoods import Neighbourhoods
from eacc._hierarchy.cutting import labels_after

N_CELLS = 100  # few enough that answers reach most, and enough that most lie within one class
CELLS_PER_CLUSTER = 3
ROWS_PER_CELL = 4
BOLD = 3.0  # an answer's full log-odds, enough to join clusters that share no neighbours
FAINT = 1e-4  # an affinity that outweighs no evidence, and settles the merges that have none


def count_cells(n_rows: int, width: int) -> int:
    return min(max(min(N_CELLS, n_rows // ROWS_PER_CELL), CELLS_PER_CLUSTER * width), n_rows)


class Cells:
    """The cells from which to make ``width`` clusters."""

    def __init__(self, graph: Neighbourhoods, width: int) -> None:
        self.graph, self.width = graph, width
        n_rows = len(graph.view)
        count = min(count_cells(n_rows, width), len(graph.row_of_node))
        of_node = number_by_first_row(labels_after(graph.tree, n_rows - count)[graph.row_of_node])
        of_row = of_node[graph.node_of_row]
        self.sizes = np.bincount(of_row)
        members = indicator(of_node, len(self.sizes))
        self.overlap = graph.steps @ members  # the share of each node's neighbours in each cell

        centres = indicator(of_row, len(self.sizes)).T @ graph.view / self.sizes[:, None]
        nearness = FAINT / (1 + 4 * squared_distances(centres, centres)) ** 2
        affinity = (members.T.multiply(graph.degrees) @ self.overlap).toarray()
        affinity = affinity + nearness * np.outer(self.sizes, self.sizes)
        self.affinity = (affinity + affinity.T) / 2

    def clusterings(self, answers: Answers | None = None) -> Iterator[Table]:
        """Merge the cells in two ways; yield the share of each row's neighbours in each cluster.

        Average link follows any shape, but would rather keep an outlying clump apart than split
        two classes that touch. Merging towards even sizes errs the other way.
        """
        pull = self._pull(answers) if answers else np.zeros_like(self.affinity)
        for strength, even in (1, False), (BOLD, True):
            clusters = merge_cells(self.affinity, strength * pull, self.sizes, self.width, even)
            yield (self.overlap @ indicator(clusters, self.width)).toarray()[self.graph.node_of_row]

    def _pull(self, answers: Answers) -> Floats:
        """Must-links less cannot-links between cells, each spread two steps from both its ends."""
        reach = self.graph.steps[self.graph.node_of_row[answers.rows]] @ self.overlap
        first, second = answers.pairs.T
        of_pairs = (reach[first].T.multiply(answers.pulls) @ reach[second]).toarray()
        # A surplus of must-links would draw everything into one cluster, so it is taken off evenly.
        spread = self.sizes / self.sizes.sum()
        of_pairs -= max(answers.pulls.sum(), 0) * np.outer(spread, spread)
        # The labels of a class imply count² pairs, but are only count answers.
        counts = np.bincount(answers.classes)
        classes = (reach[answers.labelled].T @ indicator(answers.classes, len(counts))).toarray()
        classes = classes / np.sqrt(counts)
        total = classes.sum(axis=1)
        return of_pairs + of_pairs.T + 2 * classes @ classes.T - np.outer(total, total)
