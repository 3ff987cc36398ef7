"""Deduplicate records from candidate pairs, a threshold and a few decisions.

Only the candidate pairs are stored, so the same code serves a million records.
"""

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import kneighbors_graph

from eacc import cut, linkage

records = [
    "Hex bolt M8 x 40 mm, zinc plated",
    "hex bolt M8x40mm zinc-plated",
    "Hex bolt M8 x 50 mm, zinc plated",
    "Hex bolt M8 x 50mm (zinc plated)",
    "Cable tie 200 mm, black",
    "cable ties 200mm black",
    "Zip strap, 20 cm",
    "Wood glue 500 ml",
]

# Any blocking step will do. Here the candidates are each record's three nearest by letter triples.
triples = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3)).fit_transform(records)
candidates = kneighbors_graph(triples, 3, mode="distance", metric="cosine")


def show(title, **decisions):
    # An infinite penalty makes the decisions binding. Records that are not candidates are at 1.
    Z = linkage(candidates, metric="precomputed", missing=1, penalty=np.inf, **decisions)
    entity = cut(Z, height=0.7)
    print(title)
    for number in range(entity.max() + 1):
        print("  ", " | ".join(records[row] for row in np.flatnonzero(entity == number)))
    return entity.tolist()


show("By the text alone:")
entity = show("With three decisions:", must_link=[(0, 1), (4, 6)], cannot_link=[(0, 2)])
assert entity == [0, 0, 1, 1, 2, 2, 2, 3]
