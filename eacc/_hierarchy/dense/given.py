"""The condensed distances that `linkage` works on."""

import numpy as np

from eacc._core.constraints.sets import ConstrainedSets
from eacc._core.inputs.distances import clip_condensed
from eacc._core.parallel import map_blocks
from eacc._core.types import Floats
from eacc._hierarchy.dense.condensed import contract, survey
from eacc._hierarchy.dense.matrix import Matrix
from eacc._hierarchy.forest import Forest
from eacc._hierarchy.rules import Rules


class DenseDistances:
    """Condensed distances, which serve as the working copy if they may be overwritten."""

    def __init__(self, distances: Floats, n_rows: int, overwrite: bool) -> None:
        try:  # looking for negative ones beforehand would take a whole pass
            self.nearest, self.to_nearest, self.largest = survey(distances, n_rows)
        except ValueError:
            distances, overwrite = clip_condensed(distances, n_rows), True
            self.nearest, self.to_nearest, self.largest = survey(distances, n_rows)
        self.distances, self.overwrite = distances, overwrite

    def merge_nearest(self, forest: Forest, rules: Rules) -> None:
        """For single link, one step of Borůvka's algorithm.

        Nothing can stop a row with no constraints from joining its nearest neighbour. Those edges
        form trees whose edges shorten towards the root. Whenever an edge from outside reaches a
        row, that row has therefore joined its root, which can stand for the tree.
        """
        groups = forest.cluster_of_row
        free = (rules.barriers.sets(groups).free() & (forest.sizes == 1))[groups]
        edges = np.column_stack([np.flatnonzero(free), self.nearest[free]])
        edges = edges[ConstrainedSets(np.zeros_like(free)).join_pairs(edges)]
        forest.merge(groups[edges], self.to_nearest[edges[:, 0]])
        by_depth = np.lexsort([self.to_nearest, free])
        forest.leaders = by_depth[np.unique(forest.cluster_of_row[by_depth], return_index=True)[1]]

    def working_copy(self, forest: Forest, method: str) -> Matrix:
        """The distances between the clusters."""
        length = forest.n_clusters * (forest.n_clusters - 1) // 2
        result = self.distances[:length] if self.overwrite else np.empty(length)

        def copy(start: int, stop: int) -> None:
            result[start:stop] = self.distances[start:stop]

        if forest.n_clusters < forest.n_rows:
            contract(self.distances, forest.cluster_of_row, method == "average", result)
        elif not self.overwrite:
            map_blocks(copy, length, 2**22, n_jobs=1)  # in blocks, so that Ctrl-C gets through
        return Matrix(result)
