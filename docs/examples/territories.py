"""Divide customers on the globe into territories with a capped workload, and keep the links."""

import numpy as np

from eacc import EAC, violations

# 900 customers around five cities of very unequal size, as latitude and longitude in degrees.
rng = np.random.default_rng(0)
cities = np.array([[51.5, -0.1], [48.9, 2.4], [52.5, 13.4], [40.4, -3.7], [45.5, 9.2]])
city = rng.choice(len(cities), size=900, p=[0.4, 0.25, 0.15, 0.1, 0.1])
places = cities[city] + rng.normal(scale=1.5, size=(900, 2))
visits = rng.integers(1, 6, size=900)  # a month

# Branches of one firm need the same representative, and rivals need different ones.
firms, rivals = np.flatnonzero(city == 0)[:40].reshape(2, 10, 2)

model = EAC(8, metric="haversine", penalty=np.inf, max_cluster_size=360, random_state=0)
model.fit(np.radians(places), must_link=firms, cannot_link=rivals, sample_weight=visits)

workloads = np.bincount(model.labels_, visits)
broken = violations(model.labels_, must_link=firms, cannot_link=rivals)
print("Visits in each territory:", workloads.astype(int).tolist())
print("Links broken:", len(broken.must_link) + len(broken.cannot_link))
assert workloads.max() <= 360
assert not any(map(len, broken))
