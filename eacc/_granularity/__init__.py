"""The rule behind ``n_clusters="auto"``: a first guess from the data, which answers correct."""

from eacc._granularity.allowed import N_CLUSTERS, allowed_counts, at_least, is_automatic
from eacc._granularity.choice import Choice, choose_level
from eacc._granularity.levels import Levels, find_levels
from eacc._granularity.questions import pairs_between_levels, rows_of_unseen_classes

__all__ = [
    "N_CLUSTERS",
    "Choice",
    "Levels",
    "allowed_counts",
    "at_least",
    "choose_level",
    "find_levels",
    "is_automatic",
    "pairs_between_levels",
    "rows_of_unseen_classes",
]
