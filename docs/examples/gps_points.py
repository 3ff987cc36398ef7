"""Group GPS fixes into the places that they were recorded at.

The fixes are simulated: a crowded café, a shop next door, a large park, and some on the road.
"""

import numpy as np

from cnbc import CNBC

EARTH_RADIUS = 6_371_000  # metres
rng = np.random.default_rng(0)


def fixes(latitude, longitude, spread, count):
    """Rows of latitude and longitude in degrees, scattered by about ``spread`` metres."""
    step = np.degrees(spread / EARTH_RADIUS) / np.array([1, np.cos(np.radians(latitude))])
    return np.array([latitude, longitude]) + step * rng.normal(size=(count, 2))


cafe = fixes(50.0375, 22.0040, spread=8, count=300)
shop = fixes(50.0375, 22.0044, spread=8, count=300)
park = fixes(50.0300, 21.9950, spread=120, count=300)
road = fixes(50.0340, 22.0000, spread=2_000, count=10)
X = np.radians(np.vstack([cafe, shop, park, road]))

# No radius is needed, although the park is over 200 times sparser than the café.
model = CNBC(n_neighbors=40, metric="haversine").fit(X)
print(f"Without answers: {model.n_clusters_} places, {np.sum(model.labels_ < 0)} stray fixes")

# The café and the shop touch. A few check-ins tell them apart, and name the clusters.
check_ins = np.full(len(X), None)
check_ins[0:3], check_ins[300:303], check_ins[600:603] = "café", "shop", "park"
model.recluster(partial_labels=check_ins)
for cluster, name in enumerate(model.cluster_classes_):
    print(f"{name}: {np.sum(model.labels_ == cluster)} fixes")

# A new fix gets the place of the nearest old one, or -1 if it is far from all of them.
new = np.radians([[50.0375, 22.0040], [50.0375, 22.0044], [52.2300, 21.0100]])
places = [
    model.cluster_classes_[cluster] if cluster >= 0 else None for cluster in model.predict(new)
]
print("New fixes:", places)
assert places == ["café", "shop", None]
