"""Warnings that point at the user's own line."""

import sys
import traceback
import warnings
from itertools import takewhile

_INNER_PACKAGES = ("eacc.", "cnbc.", "sklearn.")


def warn(message: str) -> None:
    """Issue a ``UserWarning`` from the first frame outside the library."""
    stack = traceback.walk_stack(sys._getframe())
    modules = (frame.f_globals.get("__name__", "") for frame, _ in stack)
    inner = takewhile(lambda module: module.startswith(_INNER_PACKAGES), modules)
    warnings.warn(message, UserWarning, stacklevel=1 + len(list(inner)))
