"""What sources cost: sparse linkage of records, with and without them."""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial

import numpy as np
from measure import best_time, print_table, seconds
from scale import candidate_pairs
from sklearn.metrics import adjusted_rand_score

from eacc import cut, linkage, violations


def sources(options: Namespace) -> None:
    """The four records of an entity come from different sources."""
    n = 100_000 if options.quick else 1_000_000
    matrix, record = candidate_pairs(n)
    entity = record // 4

    def rows() -> Iterator[list[object]]:
        for method in "average", "single":
            link = partial(linkage, matrix, method, "precomputed", missing=1)
            without, _ = best_time(link, 1)
            for n_sources in 6, n // 4:
                first = np.random.default_rng(0).integers(n_sources, size=n // 4)
                files = (first[entity] + record % 4) % n_sources
                time, Z = best_time(partial(link, sources=files), 1)
                found = cut(Z, height=0.45)
                assert not len(violations(found, sources=files).sources)
                times = seconds(without), seconds(time), f"{time / without:.2f}×"
                yield [
                    method,
                    f"{n_sources:,}",
                    *times,
                    f"{adjusted_rand_score(entity, found):.3f}",
                ]

    header = ["Method", "Sources", "Without", "With", "Ratio", "Adjusted Rand"]
    print_table(f"eacc.linkage on {n:,} records, run once", header, rows())


PARTS = {"sources": sources}
