"""Every constant of `GuidedEAC` that was tuned for accuracy, with its reason.

Other modules read them at the time of use, so that ``bench/ablation.py`` can switch a part off.
Constants that only bound time, memory or rounding stay with their code.
"""

# Columns

MOST_AXES = 100  # wider data are reduced to their principal axes, as the rest is mostly noise
FENCE = 2.0  # a value is wild this far past the 1st or 99th percentile, in units of their gap
SKEWED = 0.3  # the log-likelihood that a logarithm must gain, for each value
EVENER = 0.6  # rows are set to one length if that leaves this share of their unevenness
MOST_LEVELS = 10  # with more values, the gaps in a column no longer part all neighbours
LAYERED = 0.1  # the share of the variance at which discrete columns leave gaps between the rows
FULL_AGREEMENT = 0.25  # of the median column's: with so much, a discrete column counts in full
ECHO = 3.0  # a lone category must tell this times as much of the numbers as they do of each other
WHITENING = 1.0, 0.1  # mean variances added to each in the two whitened views, so noise stays faint

# The vote

# The view of each member. With no answers to judge by, equal ranges are most often right.
MEMBERS = ("ranged", "damped", "ranged", "raw", "ranged", "white", "damped", "ranged")
EVEN_ALLOWANCE = 1.67  # even sizes part up to 1.6 times more neighbours on even classes, else more
MOST_SHAPED = 3.5  # dimensions; in more, neighbours are too far apart to trace a shape
COMPACT = 1.25  # k-means leads if it explains this many times the variance that the others do
DECISIVENESS = 40.0  # so only a ratio within a tenth of either of those leaves both sides a say
MIXTURE_ODDS = 3.0  # for the Gaussian mixture against the linkages, if it parts no more neighbours
SHRINKAGE = 0.05, 1.0  # mean variances added to each, of narrow rows and of wide, noisy ones
LABEL_PULL = 15.0  # the log-odds that a label adds to a merge; a pair adds 1
DENSE = 0.4  # of the usual density of labels; a piece or a class with less was passed over
OVERSIZE = 15.0  # the log-odds against a clustering, for the share of rows beyond the bounds
MISFIT = 0.1  # the chance that a good clustering is wrong about a row

# Weighing and spreading the answers

RIDGE = 0.3  # the views have unit size, so one kernel suits them all
STANDS_OUT = 3.0  # the best of many columns must explain this times what the median one does
SHARPNESS = 5.0  # the log-odds that a unanimous expert stands for, with two clusters
SUREST = 0.35  # the share of the labels on which the experts are taken to be right
OVERRULING = 3.0  # the odds that it takes to overrule one of a few labels
FEW_LABELS = 4.0  # of a class: with so many, half of its extent is known
WARINESS = 6.0  # with one label a class, the chances are as sure as so many right labels in a row
PAIR_DOUBT = 0.3  # the chance that the experts misplace a row of a pair, however sure they are
DISCRIMINANT_SAY = 0.3  # of their log-odds, which count every axis as independent
EVENNESS = 5.0  # the log-odds against a wide cluster of e times the mean size, if sizes look even
