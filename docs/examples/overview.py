"""Draw the README's picture, overview.png, in the current folder."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_circles, make_moons

from cnbc import CNBC
from eacc import EAC, plot

moons, moon = make_moons(900, noise=0.17, random_state=0)
rings, ring = make_circles(900, noise=0.11, factor=0.55, random_state=0)
X, y = np.concatenate([moons, rings + np.array([3.9, 0.25])]), np.concatenate([moon, ring + 2])
known = np.where(np.arange(len(X)) % 30 == 0, y, -1)

panels = {
    "EAC, no constraints": EAC(4, random_state=0).fit_predict(X),
    "EAC, 60 labels": EAC(4, random_state=0).fit_predict(X, partial_labels=known),
    "CNBC, 60 labels": CNBC(assign_noise=True).fit_predict(X, partial_labels=known),
}
figure, axes = plt.subplots(1, 3, figsize=(12, 2.1), layout="constrained")
for ax, (title, labels) in zip(axes, panels.items(), strict=True):
    plot.clusters(X, labels, partial_labels=known if "60" in title else None, ax=ax)
    ax.get_legend().remove()
    ax.set(title=title, aspect="equal")
    ax.set_axis_off()
figure.savefig("overview.png", dpi=80)
