"""Reading a class or a source for each row."""

import re
from collections.abc import Collection, Hashable
from itertools import chain

import numpy as np
from sklearn.utils import _safe_indexing

from eacc._core.arrays import as_list
from eacc._core.inputs.labels import drop_unknown, factorize
from eacc._core.inputs.spelling import MISSING_MARKS, as_text
from eacc._core.notices import warn
from eacc._core.types import Indices, LabelsLike

# Each may be a real class, but is more often written for "unknown". Unsigned types wrap -1.
_WORDS = MISSING_MARKS | {"-", "missing", "na", "none", "unknown", "unlabeled", "unlabelled"}
_NUMBERS = {"99", "999", "9999", *(str(2**bits - 1) for bits in (8, 16, 32, 64))}
_MANY_ROWS = 10
_ROW = list | tuple | np.ndarray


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
    if not names:
        return classes, names
    _refuse_placeholder(classes, names, name)
    marks = [
        isinstance(label, str) and label.strip().casefold() in MISSING_MARKS for label in names
    ]
    unmarked = [None if is_mark else label for label, is_mark in zip(names, marks, strict=True)]
    return drop_unknown(classes, unmarked) if any(marks) else (classes, names)


def read_answerers(labels: LabelsLike, n_samples: int, name: str) -> tuple[Indices, list[Hashable]]:
    """`read_classes` for a table with a column for each answerer, who share the classes.

    The result has shape (n_samples, m), and m is 1 for a plain sequence. Classes are numbered as
    they are met, row by row.
    """
    if isinstance(labels, list | tuple) and all(isinstance(row, _ROW) for row in labels):
        labels = np.array(labels, dtype=object) if len(set(map(len, labels))) == 1 else labels
    shape: tuple[int, ...] = getattr(labels, "shape", ())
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


def _refuse_placeholder(classes: Indices, names: list[Hashable], name: str) -> None:
    """As the commonest class, what may mean "unknown" would decide the result either way."""
    counts = np.bincount(classes + 1)[1:]
    commonest, count = names[counts.argmax()], counts.max()
    if count > min(len(classes) / 2, _MANY_ROWS) and _is_placeholder(commonest, names):
        raise ValueError(
            f"{name} holds {commonest!r} in {count:,} of {len(classes):,} rows. If it means "
            "unknown, write None, or -1 in a signed type. If it is a true value, rename it."
        )


def _is_placeholder(label: Hashable, names: list[Hashable]) -> bool:
    """A number is none if it is one of a kind: of several negative ones, or of a run."""
    text, others = as_text(label).casefold(), (as_text(name) for name in names if name != label)
    if re.fullmatch(r"-\d+", text):
        return not any(other.startswith("-") for other in others)
    if text in _NUMBERS:
        return str(int(text) - 1) not in others
    return text in _WORDS
