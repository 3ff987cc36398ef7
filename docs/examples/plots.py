"""Draw the four plots for one small clustering, into plots.png in the current folder."""

import numpy as np
from matplotlib import pyplot
from sklearn.datasets import make_blobs, make_moons

from eacc import EAC, plot

moons, side = make_moons(300, noise=0.09, random_state=0)
blob, _ = make_blobs(100, centers=[(2.3, 1.2)], cluster_std=0.22, random_state=0)
X = np.vstack([moons, blob])
classes = np.array(["upper", "lower", "blob"])[np.append(side, np.full(100, 2))]

answers = {
    "must_link": [(0, 3), (1, 2), (5, 310)],  # two of these are wrong
    "cannot_link": [(7, 350)],
    "partial_labels": np.where(np.arange(400) % 20 == 0, classes, None),
}
model = EAC(3, penalty=0.1, random_state=0).fit(X, **answers)

figure, axes = pyplot.subplots(2, 2, figsize=(10, 7.5), layout="constrained")
plot.clusters(X, model.labels_, **answers, ax=axes[0, 0]).set_ylim(top=3.3)
plot.confidence(X, model.confidence_, ax=axes[0, 1])
plot.dendrogram(model.linkage_matrix_, model.labels_, ax=axes[1, 0])
plot.coassociation(model.coassociation(), model.labels_, ax=axes[1, 1])
for ax, title in zip(
    axes.flat, ["clusters", "confidence", "dendrogram", "coassociation"], strict=True
):
    ax.set_title(f"plot.{title}")
figure.savefig("plots.png", dpi=80)
print("Wrote plots.png")
