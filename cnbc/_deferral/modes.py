"""C-NBC: two ways to put off the rows that constraints may move, and then to place them."""

import numpy as np

from cnbc._deferral.bridges import join_deferred
from cnbc._deferral.growth import Growth
from cnbc._links import Links
from cnbc._sites import Sites
from eacc._core.structures.union_find import components
from eacc._core.types import Indices, Mask


def defer_clusters(sites: Sites, links: Links) -> tuple[Indices, Mask]:
    """Keep NBC's clusters where they break nothing, and rebuild the others edge by edge.

    Returns a cluster or -1 for each row, and a mask of the deferred sites.
    """
    own = np.arange(len(sites))
    whole = np.where(sites.clusters >= 0, sites.clusters, own)
    deferred = _in_conflict(sites, links, whole)[whole]
    joins = _Joins(sites, links, np.where(deferred, own, whole))
    if deferred.any():
        clusters = np.where(deferred, sites.clusters, -1)
        join_deferred(sites.graph, joins.sets, clusters)
    return joins.labels(), deferred


def defer_neighborhoods(sites: Sites, links: Links) -> tuple[Indices, Mask]:
    """Run NBC away from the cannot-linked rows, then grow into the gaps. Returns the same."""
    graph, own = sites.graph, np.arange(len(sites))
    row_sites = sites.of_row[links.rows]
    deferred = graph.around(row_sites[links.restricted[links.group]])
    constrained = np.zeros(len(sites), dtype=bool)
    constrained[row_sites] = True

    # A cannot-link reaches a site that is not deferred only through identical rows. Where there
    # are none, no join can be refused, so the order of growth does not matter.
    if np.count_nonzero(constrained) == len(row_sites):
        clusters = graph.expand(sites.seeds, deferred)
        placed = clusters >= 0
        joins = _Joins(sites, links, np.where(placed, clusters, own))
        growth = Growth(graph, joins.sets, joins.site_items, constrained, sites.by_rank)
    else:
        joins = _Joins(sites, links, own)
        growth = Growth(graph, joins.sets, own, constrained, sites.by_rank)
        placed = growth.run(own[:0], sites.seeds, ~deferred)
    growth.run(np.flatnonzero(placed & graph.dense), sites.seeds, ~placed)
    return joins.labels(), deferred


def _in_conflict(sites: Sites, links: Links, whole: Indices) -> Mask:
    """Mark each of the ``whole`` clusters whose union under must-links breaks a constraint."""
    touched, nodes = np.unique(whole[sites.of_row[links.rows]], return_inverse=True)
    sets = links.sets_after(len(touched))
    pairs = np.column_stack([nodes, len(touched) + links.group])
    sets.join_pairs(pairs)
    union, (first, second) = components(sets.n_items, pairs), sets.roots()[pairs].T
    marked = np.zeros(len(sites), dtype=bool)
    marked[touched] = np.isin(union[: len(touched)], union[nodes[first != second]])
    return marked


class _Joins:
    """Disjoint sets of the sites and then the must-link groups, each row joined to its site.

    Sites with the same ``site_items`` start in one set.
    """

    def __init__(self, sites: Sites, links: Links, site_items: Indices) -> None:
        self._sites, self._links = sites, links
        self.site_items, self.row_items = site_items, len(sites) + links.group
        self.sets = links.sets_after(len(sites))
        self._row_sites = sites.of_row[links.rows]
        self.sets.join_pairs(np.column_stack([self.row_items, site_items[self._row_sites]]))

    def labels(self) -> Indices:
        """The set of each row, or -1 if that has neither a dense site nor a must-link."""
        roots, dense = self.sets.roots(), self._sites.graph.dense
        of_site, of_row = roots[self.site_items], roots[self.row_items]
        linked = np.bincount(self._links.group)[self._links.group] > 1
        cluster = np.full(len(roots), -1)
        for kept in of_site[np.flatnonzero(dense)], of_row[linked | dense[self._row_sites]]:
            cluster[kept] = kept
        labels = cluster[of_site][self._sites.of_row]
        labels[self._links.rows] = cluster[of_row]
        return labels
