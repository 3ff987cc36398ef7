"""Constrained average, single and complete link, on dense and on sparse distances."""

from eacc._hierarchy.affinities import link_affinities
from eacc._hierarchy.consensus import Consensus
from eacc._hierarchy.cutting import cut, labels_after
from eacc._hierarchy.dense.matrix import require_condensed
from eacc._hierarchy.driver import Dendrogram, link_consensus
from eacc._hierarchy.linking import linkage
from eacc._hierarchy.merges import sum_up
from eacc._hierarchy.rules import Rules, make_rules
from eacc._hierarchy.ties.breaking import Positions

__all__ = [
    "Consensus",
    "Dendrogram",
    "Positions",
    "Rules",
    "cut",
    "labels_after",
    "link_affinities",
    "link_consensus",
    "linkage",
    "make_rules",
    "require_condensed",
    "sum_up",
]
