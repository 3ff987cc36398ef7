"""Every constant of ``n_clusters="auto"`` that bears on the result, with its reason."""

# The tree

N_EDGES = 50  # kept at each node, which bounds the work on a dense co-association
# Numbers of nodes, and the power of the affinity at each, which makes borders clearer. Partitions
# of few rows have smaller clusters, and would be left with too few neighbours.
SHARPENING = (400, 1000), (1.25, 2)
LEAST_PART = 3  # rows on each side of a split; fewer are strays or near copies, and no cluster
NEGLIGIBLE = 0.2  # of the mean size of some clusters; a smaller one is more likely part of one
ENOUGH_NODES = 30  # to tell clusters by, without counting repeated rows
STEP = 1.2  # the ratio between the numbers that are tried; neighbouring ones score nearly alike

# Isolated branches

LEAST_SIZE = 8  # rows; a smaller branch lies within one neighbourhood, where all votes are alike
TYPICAL_SIZES = 15, 60  # rows in the branches that others are compared with: a few neighbourhoods
TYPICAL_RANGE = -0.6, 1.3  # their isolation, from noise in many dimensions to noise along a line
TRACE = 0.05  # added to every flow, so that a gap is a large ratio and not an infinite one
SATURATION = 1.5  # how fast a contrast nears its full worth, so that a gap hides no finer clusters
DETAIL = 0.25  # the power of a cluster's information: of clear clusters, finer ones say more
COST = 0.12  # of a cluster, in rows, for each root of the number of rows
COST_GROWTH = 1000, 0.15  # rows, and an added power past them: more rows show finer groups
NEARLY_ALL = 0.8  # of the rows; the rest are outliers, which do not change the verdict

# Compact clusters and the null

N_SAMPLED = 1000, 2000  # points, of narrow and of wide data, which hold more classes and fit slower
MOST_AXES = 64  # principal axes; further ones add more noise than structure
WIDE = 40  # axes; with more, a point's length says little, and only its direction is kept
N_NEIGHBORS = 10  # that a narrow point is averaged with; fewer would follow chance gaps
POINTS_PER_NEIGHBOR = 170  # of wide data: a fixed share, so that the number hardly grows with rows
N_SMOOTHING_STEPS = 3  # fewer miss classes that differ along few of many axes; more blur small ones
MOST_COMPACT = 300  # clusters; the sample would leave more with too few points each
GAP_COST = 0.0002  # of a cluster, or a few near copies would outweigh a faint coarse structure
MOST_NULLS = 6  # draws of the null for small data and for close calls, since one is noisy

# The verdict

BAR = 1.2  # of the two kinds of evidence together; 19 in 20 draws of the worst noise stay below
CHANCE_GAP = 1.0, 0.08  # it grows with 1 / sqrt(points), and with the null's contrast
CHANCE_SIZE, SIZE_POWER = 25, 0.25  # chance isolates branches of that size, and larger ones less
LEAST_CHANCE_CONTRAST = 0.4  # wide nulls have none, but any skew or repeat gives a little
THIN = 0.2  # of their length: points no thicker lie on a line, which any chance gap parts
CLEAR_CONTRAST = 3.0  # beyond any noise, even on a line, so that no null need be drawn
USUAL_CONTRAST = 0.63  # that large noise stays below: the bar if there are no features for a null
CONTRAST_PER_GAP = 4.0  # text has less, and is best cut by its gap; shapes have 7 or more
JUMP = 2.0  # the ratio of two successive neighbours' distances that marks the edge of a far group
LARGEST_GROUP = 30  # points; larger groups hold whole neighbourhoods, so the votes show them

# Answers

TOGETHER = 0.6, 1.0  # labelled pairs that a level joins, for each that the classes join
COVERED = 0.7  # of a cluster's rows must seem to be of labelled classes, or it is a new class
MOST_WRONG = 1 / 3  # of the pairs; a level that breaks more is at fault, and not the answers
PRIOR = 3.0  # the log-odds against a number that is a factor of e from the first guess
REACH = 0.7  # pairs ask about levels within a factor of about two: the spread of the log
HEAVIEST = 10.0  # the most answers that a pair counts as: even a hard one may be the tree's error
FAR_BETTER = 1.3  # on text, coarser levels than the classes gain a little, as the tree errs
