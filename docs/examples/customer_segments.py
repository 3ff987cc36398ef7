"""Find segments in a raw export of customers, and say what each one is. It needs pandas.

The file is made up, with the flaws of a real one: gaps, "?", changing case, dates as text, and
money that spans decades.
"""

import numpy as np
import pandas as pd

from eacc import GuidedEAC, consistency_index, describe, plot

rng = np.random.default_rng(0)
kind = rng.choice(3, 900, p=[0.5, 0.3, 0.2])  # students, families and firms
plans = np.array(["basic", "family", "business"])[np.where(rng.random(900) < 0.9, kind, 0)]
joined = np.datetime64("2024-06-01") - (600 * kind + rng.integers(700, size=900))
export = {
    "customer": [f"C{number:04}" for number in range(900)],
    "joined": joined,
    "age": np.where(rng.random(900) < 0.1, np.nan, rng.normal(np.take([23, 42, 48], kind), 4) // 1),
    "spend": rng.lognormal(4 + 2 * kind, 0.5).round(2),
    "plan": np.where(rng.random(900) < 0.2, np.char.upper(plans), plans),
    "region": rng.choice(["north", "south", "east", "west", "?"], 900),
}
pd.DataFrame(export).to_csv("customers.csv", index=False)

customers = pd.read_csv("customers.csv", index_col="customer")
model = GuidedEAC(range(2, 7), random_state=0).fit(customers)
traits = describe(customers, model.labels_, top=3)

print("Sizes:", np.bincount(model.labels_))
print(pd.DataFrame(traits).to_string(index=False))
print(pd.Series(model.feature_importances_, customers.columns).round(2).to_dict())
plot.profiles(traits).figure.savefig("segments.png")

assert consistency_index(kind, model.labels_) > 0.9
