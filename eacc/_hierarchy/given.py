"""The distances that `linkage` is given, as the driver takes them."""

import numpy as np
from scipy.sparse import csr_array

from eacc._core.constraints.sets import ConstrainedSets
from eacc._core.parallel import map_blocks
from eacc._core.types import Floats
from eacc._evidence.graph import Graph
from eacc._hierarchy.dense.condensed import contract
from eacc._hierarchy.dense.distances import surveyed
from eacc._hierarchy.dense.stages import Matrix
from eacc._hierarchy.driver import Distances
from eacc._hierarchy.forest import Forest
from eacc._hierarchy.rules import Rules
from eacc._hierarchy.sparse.small_distances import merge_small_distances
from eacc._hierarchy.sparse.stages import Similarity


class DenseDistances(Distances):
    """Condensed distances, which serve as the working copy if they may be overwritten."""

    def __init__(self, distances: Floats, n_rows: int, overwrite: bool) -> None:
        self.distances, self.nearest, self.to_nearest, self.largest = surveyed(distances, n_rows)
        self.overwrite = overwrite or self.distances is not distances

    def merge_certain(self, forest: Forest, rules: Rules, penalty: float) -> None:
        """For single link, one step of Borůvka's algorithm.

        Nothing can stop a row with no constraints from joining its nearest neighbour. Those edges
        form trees whose edges shorten towards the root. Whenever an edge from outside reaches a
        row, that row has therefore joined its root, which can stand for the tree.
        """
        if rules.method != "single":
            return
        groups = forest.cluster_of_row
        free = (rules.barriers.sets(groups).free() & (forest.sizes == 1))[groups]
        edges = np.column_stack([np.flatnonzero(free), self.nearest[free]])
        edges = edges[ConstrainedSets(np.zeros_like(free)).join_pairs(edges)]
        forest.merge(groups[edges], self.to_nearest[edges[:, 0]])
        by_depth = np.lexsort([self.to_nearest, free])
        forest.leaders = by_depth[np.unique(forest.cluster_of_row[by_depth], return_index=True)[1]]

    def condense(self, forest: Forest, method: str, n_hubs: int) -> Matrix:
        length = forest.n_clusters * (forest.n_clusters - 1) // 2
        result = self.distances[:length] if self.overwrite else np.empty(length)

        def copy(start: int, stop: int) -> None:
            result[start:stop] = self.distances[start:stop]

        if forest.n_clusters < forest.n_rows:
            contract(self.distances, forest.cluster_of_row, method == "average", result)
        elif not self.overwrite:
            map_blocks(copy, length, 2**22, n_jobs=1)  # in blocks, so that Ctrl-C gets through
        return Matrix(result)


class SparseDistances(Distances):
    """Stored distances in both triangles. All other pairs are at ``missing``."""

    def __init__(self, matrix: csr_array, missing: float, method: str) -> None:
        self.largest, self.matrix = missing, matrix
        if method == "single":  # which only compares, so no subtraction need round its heights
            graph = Graph(matrix.indptr, matrix.indices, -matrix.data)
            self.similarity = Similarity(graph, np.arange(graph.size), 0, 1, -missing)
        else:
            self.similarity = Similarity.below(matrix, missing, missing)

    def merge_certain(self, forest: Forest, rules: Rules, penalty: float) -> None:
        if rules.method == "average":
            merge_small_distances(forest, self.matrix, self.largest, rules, penalty)
