"""Which ways of writing a category or a class mean the same, and which mean nothing."""

import unicodedata
from collections.abc import Hashable
from decimal import Decimal

import numpy as np

MISSING_MARKS = frozenset("? ?? -- n/a #n/a n.a. nan null <na> nat \\n".split())

_LONGEST_CODE = 2  # letters; "Co" and "CO" are different things


def as_text(value: Hashable) -> str:
    """The value as a file would hold it, without spare spaces. 1.0 is written as 1."""
    if isinstance(value, float | np.floating) and value.is_integer():
        value = int(value)
    text = value.decode("latin-1") if isinstance(value, bytes) else str(value)
    return " ".join(unicodedata.normalize("NFC", text).split())


def folded(value: Hashable) -> str:
    """`as_text`, and without regard to width or, unless it is a short code, to case."""
    text = unicodedata.normalize("NFKC", as_text(value))
    is_code = sum(map(str.isalpha, text)) <= _LONGEST_CODE
    return text if is_code else text.casefold()


def retyped(value: Hashable) -> Hashable:
    """`folded`, or the number that a CSV reader would make of it."""
    text = folded(value)
    try:
        return Decimal({"true": "1", "false": "0"}.get(text, text)).normalize()
    except ArithmeticError:
        return text
