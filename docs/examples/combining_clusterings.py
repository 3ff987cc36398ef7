"""Find the consensus of your own clusterings, or of any scikit-learn clusterers."""

import numpy as np
from sklearn.cluster import AgglomerativeClustering, BisectingKMeans, KMeans
from sklearn.datasets import load_wine
from sklearn.preprocessing import scale

from eacc import EAC, consistency_index

X, truth = load_wine(return_X_y=True)
X = scale(X)

# A table with a column for each clustering. Labels need not agree between columns, and a missing
# one casts no vote. Data frames work too.
table = [
    ["red", 0, "x"],
    ["red", 0, "x"],
    ["red", 1, None],
    ["blue", 2, "y"],
    ["blue", 2, "y"],
    [None, 1, "x"],
]
labels = EAC(2, ensemble="labels").fit_predict(table)
print("Six rows, three opinions:", labels)
assert labels.tolist() == [0, 0, 0, 1, 1, 0]

# Weak clusterings, each from three of the thirteen features, make a strong consensus.
rng = np.random.default_rng(0)
views = [X[:, rng.choice(13, 3, replace=False)] for _ in range(30)]
table = np.column_stack([AgglomerativeClustering(3).fit_predict(view) for view in views])
alone = np.mean([consistency_index(truth, column) for column in table.T])
model = EAC(3, ensemble="labels").fit(table)
together = consistency_index(truth, model.labels_)
print(f"Consistency index of one view, on average: {alone:.2f}; of their consensus: {together:.2f}")
assert together > alone

# Constraints apply as in any other fit.
known = np.where(np.arange(len(X)) % 10 == 0, truth, -1)
model.recluster(partial_labels=known)
print(f"With a tenth of the labels: {consistency_index(truth, model.labels_):.2f}")

# Or let EAC fit the clusterers. It clones them in turn, each with a fresh random_state, and draws
# their n_clusters from k_range.
clusterers = [KMeans(n_init=1), BisectingKMeans()]
model = EAC(3, ensemble=clusterers, n_partitions=30, k_range=(4, 12), random_state=0).fit(X)
print(f"Two kinds of k-means: {consistency_index(truth, model.labels_):.2f}")
