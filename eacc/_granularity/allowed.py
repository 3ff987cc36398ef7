"""The parameter ``n_clusters``, and the numbers of clusters that it leaves open."""

from bisect import bisect_left, bisect_right
from numbers import Integral

import numpy as np

from eacc._core.constraints.given import Constraints
from eacc._core.sklearn_compat import Interval, StrOptions
from eacc._decision import Sizes
from eacc._hierarchy.cutting import check_n_clusters

N_CLUSTERS = [Interval(Integral, 1, None, closed="left"), StrOptions({"auto"}), range]


def is_automatic(n_clusters: object) -> bool:
    """Whether the estimator chooses the number."""
    return isinstance(n_clusters, str | range)


def allowed_counts(n_clusters: int | str | range, constraints: Constraints, sizes: Sizes) -> range:
    """The rising numbers of clusters to choose from, or an error that says why there is none.

    A range allows only its own members, so a step leaves numbers out. No number is below that of
    the labelled classes, unless ``n_clusters`` itself allows no more.
    """
    n_rows, n_classes = constraints.n_samples, len(constraints.class_names)
    if isinstance(n_clusters, str):
        asked = range(1, n_rows + 1)
    elif isinstance(n_clusters, range):
        asked = n_clusters if n_clusters.step > 0 else n_clusters[::-1]
        if not asked:
            raise ValueError(
                f"n_clusters={n_clusters} is empty. A range leaves out its end, so range(4, 9) "
                "allows 4 to 8 clusters."
            )
        if not 1 <= asked[0] <= n_rows:
            raise ValueError(
                f"n_clusters={n_clusters} must start from 1 to n_samples={n_rows}, not {asked[0]}."
            )
        asked = range(asked.start, min(asked.stop, n_rows + 1), asked.step)
    else:
        check_n_clusters(n_clusters, n_rows)
        asked = range(n_clusters, int(n_clusters) + 1)

    sizes.check(n_clusters)
    possible = sizes.possible_counts()
    fitting = asked[bisect_left(asked, possible[0]) : bisect_right(asked, possible[-1])]
    if not fitting:
        raise ValueError(
            f"No number in n_clusters={n_clusters} meets {sizes}. That takes from {possible[0]} "
            f"to {possible[-1]} clusters."
        )
    if fitting[-1] < min(n_classes, asked[-1]):
        raise ValueError(
            f"partial_labels has {n_classes} classes, but {sizes} leaves room for only "
            f"{possible[-1]} clusters. Loosen the bounds, or give n_clusters as a number."
        )
    return at_least(fitting, n_classes)


def at_least(allowed: range, fewest: int) -> range:
    """The allowed numbers from ``fewest`` up, or the highest if all are lower."""
    return allowed[min(bisect_left(allowed, fewest), len(allowed) - 1) :]


def nearest_allowed(allowed: range, count: int) -> int:
    """The allowed number nearest to ``count``, the higher in a tie."""
    above = bisect_left(allowed, count)
    return min(allowed[max(above - 1, 0) : above + 1][::-1], key=lambda other: abs(other - count))


def spaced_counts(allowed: range, ratio: float) -> list[int]:
    """The first and last allowed numbers, and those nearest the powers of ``ratio``."""
    powers = ratio ** np.arange(np.log(allowed[-1]) / np.log(ratio) + 1)
    return sorted({nearest_allowed(allowed, round(power)) for power in powers})
