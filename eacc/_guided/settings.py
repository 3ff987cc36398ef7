"""Every constant of `GuidedEAC` that was tuned for accuracy, with its reason.

Other modules read them at the time of use, so that ``bench/ablation.py`` can switch a part off.
Constants that only bound time, memory or rounding stay with their code.
"""

# Features

MOST_AXES = 128  # wider data are reduced to their principal axes, as the rest is mostly noise
MOST_SPARSE_AXES = 256  # words are nearly independent, so they need more
N_SAMPLED = 5000  # rows enough to estimate percentiles, axes and covariances
FENCE = 2.0  # a value is wild this far past the 1st or 99th percentile, in units of their gap
MOST_LEVELS = 10  # with more values, the gaps in a column no longer part all neighbours
LEAST_WEIGHT = 0.02  # of a column that agrees with nothing: it still tells equal rows apart
REDUNDANT = 0.2  # the weight of a discrete column that agrees only with continuous ones
IMPUTATION_STEPS = 15  # enough to settle; with none, a missing value is its column's mean
WHITENING = {"damped": 1.0, "white": 0.1}  # mean variances added to each, so noise stays faint
USUAL_LENGTH = 2.0  # wide rows within this factor of the typical length keep only their direction

# The ensemble

# The view of each member. With no answers to judge by, equal ranges are most often right.
MEMBERS = ("ranged", "damped", "ranged", "raw", "ranged", "white", "damped", "ranged")
N_NEIGHBORS = 30  # votes are counted on these edges; a partition's clusters are about as large
N_NEAR = 15  # partitions grow, and points are smoothed, along these; more would leap thin gaps
LONG_EDGE_DECAY = 2  # the power by which an edge fades beyond its end's own neighbourhood
N_CELLS = 100, 600  # the least and the most, around a cell for every ten rows
CELLS_PER_CLUSTER = 4  # with fewer, small classes get no cell of their own

# The vote

EVEN_ALLOWANCE = 1.6  # even sizes part up to 1.5 times more neighbours on even classes, else 1.7
DECISIVENESS = 25.0  # so only a ratio within a tenth of that allowance leaves both linkages a say
LEAST_PARTED = 0.002  # to part fewer neighbours than this share is as good as to part none
MIXTURE_ODDS = 3.0  # for the Gaussian mixture against the linkages, if it parts no more neighbours
MIXTURE_STEPS = 10  # it starts from a good clustering, so it has little way to go
SHRINKAGE = 0.05  # mean variances added to each, so that no faint direction decides alone
PAIR_PULL = 1.05  # the log-odds that a pair adds to a merge; with more, a wrong one joins far cells
LABEL_PULL = 15.0  # the same for a label, which is in effect many pairs
EVEN_PULL = 2.0  # among narrow rows, shared neighbours vary more than distances, so pull harder
TEMPER = 1.0  # evidence grows as this times the root of the answered rows, so many voters remain
MISFIT = 0.1  # the chance that a good clustering disagrees with an answer

# Weighing and spreading the answers

ERROR = 0.03  # the chance that an answer of weight 1 is wrong
STRAY = 0.05  # the chance that an answered row belongs to any cluster, whatever the vote says
N_SWEEPS = 10  # of belief propagation; also the longest chain along which an answer is felt
SELF_TRUST = 2.5  # our own log-odds against an answer: less than it takes to overrule one
EXPERTS = ("white", "relevant")  # the views of the regression, beside the smoothed one
STANDS_OUT = 3.0  # the best of many columns must explain this times what the median one does
RIDGE = 0.03  # the views have unit size, so one kernel suits them all
KERNEL_DECAY = 1.5  # likewise
KERNEL_CONSTANT = 0.1  # an intercept, for the classes' sizes
VOTE_KEPT = 0.5  # the vote has seen the answers, so its leave-one-out errors flatter it
EVENNESS = 2.0  # keeps the experts' weights even until their errors differ by a few rows' worth
HALF_SAY = 4.0  # the grounds at which the regression has half of the say
PAIR_WORTH = 0.7  # in labels: a pair touches two rows, but names the class of neither
MIXTURE_SAY = 0.4  # enough to settle close calls; more does harm where classes are not convex
MIXTURE_FADES = 60.0  # the grounds that halve it: so many answers trace the borders better
POLISHING_STEPS = 2  # for wide rows; further steps drift from the answers
DISCRIMINANT_SAY = 0.33  # of their log-odds, which count a hundred axes as independent
WIDE_SHRINKAGE = 1.0  # a covariance of so many axes is mostly noise
SHARPNESS = 5.0  # the log-odds that a difference of 1 in the scores stands for, with two clusters

# New rows

N_VOTERS = 10  # the nearest fitted rows, whose memberships a new row takes
VOTER_DECAY = 2  # a power of the squared distance, so that a small cluster is not outvoted

# Questions

LEAST_DOUBT = 0.1  # even a sure row may be wrong, so no region is ignored for good
PIECE_QUESTIONS = 3  # for each cluster; after that, pairs that place single rows teach more
ROWS_PER_PIECE_QUESTION = 40  # but in large data one row is nothing, so they go on for longer
REFUSED = 1.0  # the power by which a piece's cannot-links put off the next question about it
UNNAMED = 1.0  # the doubt about a row whose cluster has no label yet, however sure it is of that
REUSE = 0.7  # how much less central a row may be, in mean squared distances, for being known
SETTLED = 0.9  # the chance at which an answered row needs no further question

WIDE_MEMBERS = MEMBERS
GROUP = 0.5
UNNAMED_DOUBT = 1.0
RATE_PRIOR = 0.1, 8
WEIGHT_SPREAD = 1.5
EPSW=0.01
LOWP = 10
FLOOR2=1
Q=(.1,.35)
Z=0.5
CB=1
QMIN=50
LAM = 0.0
RIDGES = 0.05, 1.0
BASIS = 600
HONEST = 0.5
ANCHOR = 1.0
FILL = 0.0
LLOYD = 10
LOOSE = 1.0
SEEDED = 0.0
NARROW_STEPS = 1
NARROW_SHRINKAGE = 0.05
NARROW_SAY = 0.2
NARROW_WALK = 0.0
WALK = 0.5
f_WIDE = 128
COMPACT = 1.25
CSLOPE=40
FLAT=3.5
BETA=10
GAMMA=20
TAIL=0.0
TW=0
INC=3
SHIFT=0
SHIFTK=0
INCA=0
GUIDED=0
PRE=0
PFLOOR=0
SW=(1,.01,0)
DELTA=0
TAU=0
TM=0
GR=1e9
FADE=.1
SHIFT=1
SHIFTK=3
INCA=1
PRE=1
PFLOOR=1
FLOOR2=0
GROUP=0
PFLOOR=.1
TAU=6
TM=0
DELTA=.4
HONEST=1
MATCH=1
FLOOR2=1
WEIGHT_SPREAD=2.5
Z=1
SW=(0,1,0)
PU=0
ALLOW=0
SEEDED=None
PIECES=0
PPULL=1
DENSE=.4
AROUND=0
PIECES=2.5
PPULL=0
LABEL_PULL=0
BAL=0
WIDE_MEMBERS=("ranged",)*4
PIECES=2
f_AX=128
f_AX=96
BAL=5
NBAL=0
