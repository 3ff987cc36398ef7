"""The co-association of an ensemble: how many partitions put each two rows together."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from eacc._core.inputs.labels import first_rows
from eacc._core.memory import require_memory
from eacc._core.structures.equal_rows import number_distinct
from eacc._core.types import Array, Floats, Indices
from eacc._ensemble.ensemble import LEFT_OUT, Ensemble, invert
from eacc._evidence.abstention import scale_votes
from eacc._evidence.counting import ADVICE, VoteCounter
from eacc._evidence.graph import Graph
from eacc._evidence.margins import margins

_PARTITIONS_AT_ONCE = 25  # unpacked, to tell rows apart

# Thinning aims at this many entries for each node, counting no fewer nodes than this. It is fixed,
# so that the labels do not depend on the machine.
_THIN_ENTRIES, _THIN_NODES = 150, 20_000


@dataclass(frozen=True)
class Evidence:
    """The co-association, with one node for all the rows that every partition labels alike.

    Where rows abstain, a count is a float: the pair's share of the votes, times ``n_partitions``.
    """

    counts: Graph  # between nodes; the diagonal is the count between two rows of one node
    node_of_row: Indices
    n_partitions: int
    fewest_votes: int = 1  # pairs with fewer may have been left out

    def to_csr(self) -> sparse.csr_array:
        """The share of partitions for every pair of rows, with a unit diagonal."""
        rows_per_node = np.bincount(self.node_of_row)
        n_rows = len(self.node_of_row)
        what = f"The co-association of {n_rows:,} rows as a sparse matrix"
        require_memory(30 * int(np.count_nonzero(self.counts.values)), what, ADVICE)
        counts = self.counts.to_csr()
        require_memory(30 * (rows_per_node @ (counts.astype(bool) @ rows_per_node)), what, ADVICE)
        shares = counts[self.node_of_row][:, self.node_of_row]
        shares.sort_indices()
        shares = shares + sparse.diags_array(
            self.n_partitions - shares.diagonal(), dtype=shares.dtype
        )
        index = np.int32 if shares.nnz < 2**31 else np.int64  # scikit-learn refuses wide ones
        arrays = shares.indices.astype(index, copy=False), shares.indptr.astype(index, copy=False)
        return sparse.csr_array((shares.data / self.n_partitions, *arrays), shape=shares.shape)

    def confidence(
        self, labels: Indices, weights: Floats | None = None, n_jobs: int | None = 1
    ) -> Floats:
        """Equation 4 for each row."""
        return margins(self.counts, self.node_of_row, labels, weights, n_jobs) / self.n_partitions


def accumulate(
    ensemble: Ensemble,
    n_jobs: int | None,
    *,
    abstain: bool = False,
    thin: bool = False,
    verbose: bool = False,
) -> Evidence:
    """Count the votes of the partitions that label any row.

    A row that a partition left out abstains. One labelled -1 votes "apart", unless ``abstain``.
    Any order of the rows gives the same counts, but one that keeps clusters together gives them
    many times faster. The nodes are numbered along it.

    With ``thin``, a large result leaves out the pairs with the fewest votes, but none that
    have more than a tenth of them.
    """
    nodes, lowest, highest = _collapse(ensemble)
    voting = np.flatnonzero(highest >= 0) if highest.max() >= 0 else np.array([0])
    ensemble = Ensemble([ensemble.packed[p] for p in voting], ensemble.order)
    places = first_rows(nodes)
    node_of_row = nodes[invert(ensemble.order)]
    del nodes
    counter = VoteCounter(ensemble, places, n_jobs, verbose)
    fewest_votes = 1
    if thin:
        too_many = counter.n_entries[1:] > _THIN_ENTRIES * max(len(places), _THIN_NODES)
        fewest_votes += int(too_many[: len(ensemble) // 10].sum())
    counts = counter.count(fewest_votes)
    del counter
    absent = -1 if abstain else LEFT_OUT
    if lowest[voting].min() <= absent:
        require_memory(8 * len(counts.values), "A co-association with abstentions", ADVICE)
        counts = scale_votes(counts, _presence(ensemble, places, absent), len(ensemble))
    return Evidence(counts, node_of_row, len(ensemble), fewest_votes)


def _collapse(ensemble: Ensemble) -> tuple[Indices, Array, Array]:
    """The node of each row along the order, and each partition's lowest and highest label."""
    nodes = np.zeros(len(ensemble.order), dtype=np.intp)
    lowest, highest = np.empty((2, len(ensemble)), dtype=np.int32)
    for first in range(0, len(ensemble), _PARTITIONS_AT_ONCE):
        batch = range(len(ensemble))[first : first + _PARTITIONS_AT_ONCE]
        table = np.empty((len(batch) + 1, len(nodes)), dtype=np.int32)
        table[-1] = nodes
        for row, p in zip(table, batch, strict=False):
            row[:] = ensemble.partition(p)
            lowest[p], highest[p] = row.min(), row.max()
        nodes = number_distinct(table.T)
        del table, row
    return nodes, lowest, highest


def _presence(ensemble: Ensemble, places: Indices, absent: int) -> Array:
    """A bit for each node and each partition in which its label is above ``absent``."""
    bits = np.zeros((-(-len(ensemble) // 64), len(places)), dtype=np.uint64)
    for p in range(len(ensemble)):
        bits[p // 64] |= (ensemble.partition(p)[places] > absent) * np.uint64(1 << p % 64)
    return np.ascontiguousarray(bits.T)
