"""Constrained average, single and complete link, on dense and on sparse distances."""

from eacc._hierarchy.consensus import consensus
from eacc._hierarchy.cutting import cut
from eacc._hierarchy.driver import Dendrogram
from eacc._hierarchy.linking import linkage
from eacc._hierarchy.rules import Rules, make_rules

__all__ = ["Dendrogram", "Rules", "consensus", "cut", "linkage", "make_rules"]
