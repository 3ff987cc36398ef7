"""`GuidedEAC` as formats 1 and 2 stored it."""

from typing import Any

import numpy as np

from eacc._core.estimator import older_dataset
from eacc._core.inputs.labels import first_rows
from eacc._guided.arithmetic import indicator
from eacc._guided.features.encoding import migrate_encoding
from eacc._guided.features.views import Views
from eacc._guided.knowledge import Knowledge
from eacc._guided.prediction import choose_metric

_ASSUMED_RATE = 0.03  # at which those releases took every answer


def migrate(state: dict[str, Any]) -> dict[str, Any]:
    """A fitted state in today's format. Format 1 had no metric and no memberships."""
    labels, answers = state["labels_"], state.pop("_answers")
    data = older_dataset(state, state.pop("_X"), state.pop("_weights", None))
    if state["_format"] == 1:
        views, table = Views(data.X, data.columns), indicator(labels, labels.max() + 1).toarray()
        metric = choose_metric(data.X, labels, views, views.named.get("raw", views.main)).state()
    else:
        table, metric = state["_memberships"], state["_metric"]
        counts = [len(data.columns.categories.get(j, ())) for j in range(data.columns.count)]
        metric = metric | {"columns": migrate_encoding(metric["columns"], np.array(counts))}
    shares = np.bincount(labels, data.sample_weight)
    table = np.vstack([shares / shares.sum(), table], dtype=np.float32)

    # The names of the classes were kept only as those of the clusters.
    classes = answers.pop("classes")
    rows = np.flatnonzero(classes >= 0)
    names = state["cluster_classes_"][labels[first_rows(classes)]].tolist()
    knowledge = Knowledge(
        len(labels),
        state.pop("_asked", state["n_clusters_"]) or "auto",
        (state["min_cluster_size"], state["max_cluster_size"]),
        np.full(2, np.nan),
        np.column_stack([rows, np.zeros_like(rows), classes[rows]]),
        names,
        sources=rows[:0],
        **answers,
    )
    return state | {
        "_data": data,
        "_landmarks": None,
        "_knowledge": knowledge.state(),
        "_metric": metric,
        "_memberships": (table, np.arange(1, len(table), dtype=np.int32)),
        "error_rates_": np.array([_ASSUMED_RATE]),
        "pair_error_rate_": _ASSUMED_RATE,
    }
