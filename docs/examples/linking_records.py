"""Link the records of three catalogues from a table of scored pairs.

No catalogue lists a product twice, so no product may take two records from one.
"""

import numpy as np
import pandas as pd
from scipy import sparse

from eacc import cut, linkage, violations

records = pd.DataFrame(
    [
        ("A-007", "shop", "Hex bolt M8 x 40"),
        ("A-012", "shop", "Hex bolt M8 x 50"),
        ("0041", "depot", "bolt, hex, M8x40"),
        ("0042", "depot", "bolt, hex, M8x50"),
        ("hb840", "maker", "M8 hexagon bolt, 40 mm"),
        ("glue5", "maker", "Wood glue 500 ml"),
    ],
    columns=["id", "catalogue", "name"],
).set_index("id")

# Any matcher will do. When you read such a file, keep the ids as text: dtype={"left": str, ...}.
scored = pd.DataFrame(
    [
        ("A-007", "0041", 0.95),
        ("A-007", "0042", 0.80),
        ("A-012", "0042", 0.93),
        ("A-012", "0041", 0.78),
        ("hb840", "A-007", 0.90),
        ("hb840", "A-012", 0.75),
        ("hb840", "0041", 0.85),
        ("hb840", "0042", 0.70),
    ],
    columns=["left", "right", "score"],
)

# The library names rows by position. Pairs that were not scored are at the distance `missing`.
positions = [records.index.get_indexer(scored[side]) for side in ("left", "right")]
distances = sparse.coo_array((1 - scored["score"], positions), shape=(len(records),) * 2)
options = {"metric": "precomputed", "missing": 1}

careless = cut(linkage(distances, **options), height=0.6)
clashes = violations(careless, sources=records["catalogue"]).sources
print("Without sources, these share a product and a catalogue:", list(records.index[clashes]))

records["product"] = cut(linkage(distances, sources=records["catalogue"], **options), height=0.6)
print(records.sort_values("product").to_string())
np.testing.assert_array_equal(records["product"], [0, 1, 0, 1, 0, 2])
