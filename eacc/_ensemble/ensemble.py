"""What every source of partitions returns."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eacc._core.memory import require_memory
from eacc._core.types import Indices


@dataclass(frozen=True)
class Ensemble:
    """Partitions of the same rows.

    ``labels[p, i]`` is the cluster of row ``i`` in partition ``p``: a number below ``n_samples``,
    or -1 for "together with nothing". ``order`` is a permutation of the rows in which those that
    often share a cluster are close together, at every scale.
    """

    labels: NDArray[np.int32]
    order: Indices


def empty_labels(n_partitions: int, n_samples: int, scratch: float = 0) -> NDArray[np.int32]:
    """Room for ``Ensemble.labels``, unless it cannot fit beside ``scratch`` more bytes."""
    require_memory(
        4 * int(n_partitions) * n_samples + scratch,
        f"An ensemble of {n_partitions:,} partitions of {n_samples:,} rows",
        "Use fewer partitions, or cluster a sample of the rows.",
    )
    return np.empty((n_partitions, n_samples), dtype=np.int32)
