"""Reading a class or a source for each row, with warnings of what was probably not meant."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Hashable
from itertools import chain
from numbers import Real

import numpy as np
from sklearn.utils import _safe_indexing

from eacc._core.arrays import as_list
from eacc._core.inputs.labels import drop_unknown, factorize
from eacc._core.notices import warn
from eacc._core.types import Indices, LabelsLike

# Each may be a real class, but is more often written for "unknown". Unsigned types wrap -1.
_PLACEHOLDERS = {"-", "--", "?", "#n/a", "n/a", "na", "none", "null", "unknown", "unlabeled"} | {
    "unlabelled",
    *(str(2**bits - 1) for bits in (8, 16, 32, 64)),
}
_MANY_ROWS = 10
_MOST_NAMED = 3  # groups of spellings in a warning


def read_classes(labels: LabelsLike, n_samples: int, name: str) -> tuple[Indices, list[Hashable]]:
    """Each row's class, from 0 in order of first row or -1 if unknown; and the classes."""
    if labels is None or (isinstance(labels, Collection) and len(labels) == 0):
        return np.full(n_samples, -1, dtype=np.intp), []
    codes, distinct = factorize(labels, name)
    if len(codes) != n_samples:
        raise ValueError(
            f"{name} has {len(codes)} entries, but there are {n_samples} rows. "
            "Give one for each row, with -1 or None where it is unknown."
        )
    if len(distinct) == 2 and set(distinct) == {-1, 1}:
        warn(
            f"{name} holds only -1 and 1, and -1 is read as unknown. "
            "If these are two classes, write them as 0 and 1."
        )
    classes, names = drop_unknown(codes, distinct)
    if names:
        _warn_of_placeholder(classes, names, name)
        _warn_of_spellings(names, name)
    return classes, names


def read_answerers(labels: LabelsLike, n_samples: int, name: str) -> tuple[Indices, list[Hashable]]:
    """`read_classes` for a table with a column for each answerer, who share the classes.

    The result has shape (n_samples, m), and m is 1 for a plain sequence. Classes are numbered as
    they are met, row by row.
    """
    if isinstance(labels, list | tuple) and all(isinstance(row, list) for row in labels):
        labels = np.array(labels, dtype=object) if len(set(map(len, labels))) == 1 else labels
    shape = getattr(labels, "shape", ())
    if len(shape) != 2 or shape[1] < 2:
        classes, names = read_classes(labels, n_samples, name)
        return classes[:, None], names
    if shape[0] != n_samples:
        raise ValueError(
            f"{name} has shape {shape}, but there are {n_samples} rows. Give one row for each, "
            "and a column for each answerer."
        )
    if hasattr(labels, "columns"):  # each keeps its own type
        columns = (as_list(_safe_indexing(labels, j, axis=1)) for j in range(shape[1]))
        cells = list(chain.from_iterable(zip(*columns, strict=True)))
    else:
        cells = np.asanyarray(labels).ravel()
    classes, names = read_classes(cells, len(cells), name)
    return classes.reshape(shape), names


def _warn_of_placeholder(classes: Indices, names: list[Hashable], name: str) -> None:
    counts = np.bincount(classes + 1)[1:]
    commonest, count = names[counts.argmax()], counts.max()
    negative = isinstance(commonest, Real) and commonest < 0
    suspect = negative or _spelling(commonest) in _PLACEHOLDERS
    if suspect and count > min(len(classes) / 2, _MANY_ROWS):
        warn(
            f"{name} holds {commonest!r} in {count:,} of {len(classes):,} rows, and it is read as "
            "a class like any other. If it means unknown, write None, or -1 in a signed type."
        )


def _warn_of_spellings(names: list[Hashable], name: str) -> None:
    if not any(issubclass(kind, str | bytes) for kind in set(map(type, names))):
        return
    groups = defaultdict(list)
    for label in names:
        groups[_spelling(label)].append(label)
    if alike := [" and ".join(map(repr, group)) for group in groups.values() if len(group) > 1]:
        more = f"; and {len(alike) - _MOST_NAMED:,} more" if len(alike) > _MOST_NAMED else ""
        warn(
            f"{name} has values that differ only in case, spaces or type, and they are read as "
            f"different: {'; '.join(alike[:_MOST_NAMED])}{more}. Spell them alike if they are one."
        )


def _spelling(label: Hashable) -> str:
    """What a reader would take the label for."""
    if isinstance(label, float) and label.is_integer():
        label = int(label)
    text = label.decode("latin-1") if isinstance(label, bytes) else str(label)
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
