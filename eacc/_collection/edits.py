"""What answers and edits do to the state, before any fit."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from eacc._collection.rows import read_ids
from eacc._collection.state import OWNER, Answerer, Name, State
from eacc._core.arrays import as_list
from eacc._core.constraints.groups import ConstraintConflict
from eacc._core.inputs.classes import read_classes
from eacc._core.inputs.labels import drop_unknown, factorize, is_missing
from eacc._core.types import Floats, Indices, LabelsLike, PairsLike


def label(state: State, answers: LabelsLike, by: Answerer) -> tuple[State, Indices]:
    """The state with these labels, and their rows."""
    if not hasattr(answers, "keys") or hasattr(answers, "columns"):
        raise TypeError(f"answers must map ids to names; got {type(answers).__name__}.")
    ids = read_ids(answers.keys(), unique=True)
    rows = state.rows.locate(ids)
    values = list(answers.values()) if isinstance(answers, Mapping) else as_list(answers)
    values = [_plain(value) for value in values]
    if by is not OWNER:  # who may write "n/a" for no answer
        classes, names = read_classes(values, len(values), "answers")
        values = [None if code < 0 else names[code] for code in classes]
    known = [*dict.fromkeys([*state.names.values(), *state.renamed, *state.labels.values()])]
    classes, names = drop_unknown(*factorize(known + values, "answers"))  # in the known spelling
    labels, renamed = dict(state.labels), dict(state.renamed)
    for key, code in zip(ids, classes[len(known) :], strict=True):
        if code < 0:
            labels.pop((by, key), None)
            continue
        name: Any = names[code]
        if by is OWNER:
            renamed.pop(name, None)
        labels[by, key] = renamed.get(name, name)
    return replace(state, labels=labels, renamed=renamed), rows


def link(state: State, must: PairsLike, cannot: PairsLike, by: Answerer) -> tuple[State, Indices]:
    """The state with these pairs, and their rows."""
    together, apart = read_pairs(state, must), read_pairs(state, cannot)
    ids = state.rows.ids
    for a, b in apart:
        if a == b or (a, b) in together:
            raise ConstraintConflict(state.rows.ids_at(np.unique([a, b])))
    answers = {(by, ids[a], ids[b]): (a, b) in together for a, b in together | apart if a != b}
    rows = np.array([*together, *apart], dtype=np.intp).ravel()
    return replace(state, pairs=state.pairs | answers), rows


def merge(state: State, clusters: Any, name: Name | None) -> State:
    members = {cluster: state.members(cluster) for cluster in as_list(clusters)}
    if len(members) < 2:
        raise ValueError(f"A merge needs at least two clusters; got {list(members)}.")
    merged = sorted(map(int, members), key=lambda cluster: (-len(members[cluster]), cluster))
    if name is None:
        name = next((state.names[cluster] for cluster in merged if cluster in state.names), None)
    if name is not None:
        state = rename(state, merged, name)
    joined = np.where(np.isin(state.clusters, merged), merged[0], state.clusters)
    return _edited(state, joined, state.confidence, merged[:1])


def split(state: State, cluster: int, parts: Indices, confidence: Floats) -> State:
    """``parts`` and ``confidence`` are of the cluster's rows.

    Its name stays with the part that has most of its labels, and the others lose those labels.
    """
    rows, by_size = state.members(cluster), np.argsort(-np.bincount(parts), kind="stable")
    ids = [cluster, *range(state.next_cluster, state.next_cluster + len(by_size) - 1)]
    clusters, confidences = state.clusters.copy(), state.confidence.copy()
    clusters[rows], confidences[rows] = np.array(ids)[np.argsort(by_size)][parts], confidence
    name = state.names.get(cluster)
    state = _edited(state, clusters, confidences, ids)
    others = {part for part in ids if state.names.get(part) != name}
    labels = {
        (by, key): given
        for (by, key), given in state.labels.items()
        if given != name or state.cluster_of(key) not in others
    }
    return replace(state, labels=labels).named()


def rename(state: State, clusters: list[int], name: Any) -> State:
    """Give the first cluster a name, which replaces those of all the clusters in the labels."""
    name = _plain(name)
    if not drop_unknown(*factorize([name], "name"))[1]:
        raise ValueError(f"{name!r} means that there is no name, and cannot be one.")
    for cluster, own in state.names.items():
        if cluster not in clusters and len(drop_unknown(*factorize([own, name], "name"))[1]) == 1:
            raise ValueError(
                f"Cluster {cluster} is called {own!r} already. Merge it in to share it."
            )
    new = {state.names[cluster]: name for cluster in clusters if cluster in state.names}
    renamed = {old: new.get(since, since) for old, since in state.renamed.items()} | new
    renamed.pop(name, None)
    return replace(
        state,
        labels={key: new.get(old, old) for key, old in state.labels.items()},
        renamed=renamed,
        given_names=state.given_names | {clusters[0]: name},
        held=state.held | {clusters[0]: state.held.get(clusters[0], "renamed")},
    ).named()


def _edited(state: State, clusters: Indices, confidence: Floats, edited: list[int]) -> State:
    """Hold the ``edited`` clusters, and drop the pairs among them that the edit overrules."""

    def stands(a: int, b: int, same: bool) -> bool:
        return same == (a == b) or a not in edited or b not in edited

    pairs = {
        key: same
        for key, (_, a, b, same) in zip(state.pairs, state.linked(), strict=True)
        if stands(clusters[a], clusters[b], same)
    }
    held = state.holding(edited, "edited")
    return replace(state, pairs=pairs, held=held).with_clusters(clusters, confidence)


def read_pairs(state: State, pairs: PairsLike) -> dict[tuple[int, int], None]:
    """The distinct pairs of positions, in the order given and with the lower first."""
    if hasattr(pairs, "columns"):
        pairs = zip(*(as_list(pairs[name]) for name in pairs.columns), strict=True)
    ends = []
    for pair in [] if pairs is None else as_list(pairs):
        if isinstance(pair, str) or not isinstance(pair, Collection) or len(pair) != 2:
            raise ValueError(f"Expected pairs of ids, as in [('a', 'b')]; found {pair!r:.60}.")
        ends += list(pair)
    return dict.fromkeys(map(tuple, np.sort(state.rows.locate(ends).reshape(-1, 2)).tolist()))


def _plain(name: Any) -> Any:
    """A name that a file can hold, or a gap. Beside gaps, pandas makes floats of integers."""
    name = name.item() if isinstance(name, np.generic) else name
    if isinstance(name, float) and name.is_integer():
        return int(name)
    if not (isinstance(name, Name) or is_missing(name)):
        raise TypeError(f"Names must be strings or numbers; got {name!r:.60}.")
    return str(name) if isinstance(name, str) else name
