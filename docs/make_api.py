"""Write api.md from the docstrings. A test checks that it is current."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import cnbc
import eacc
import eacc.plot

PAGE = Path(__file__).with_name("api.md")
METHODS = ["fit", "recluster", "predict", "coassociation", "suggest_points", "suggest_pairs"]
INTRODUCTION = """\
# API reference

<!-- Written by make_api.py. Edit the docstrings, not this file. -->

Only the names on this page are public. Every estimator also has `fit_predict`, with the arguments
of `fit`. `cnbc` re-exports `ConstraintConflict` and `violations`."""


def heading(level: int, name: str, item: Any) -> str:
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(item).parameters.values()
        if parameter.name != "self"
    ]
    call = textwrap.fill(f"{name}{inspect.Signature(parameters)}", 96, subsequent_indent="    ")
    return f"{'#' * level} {name}\n\n```text\n{call}\n```"


def body(item: Any) -> Iterator[str]:
    """A numpydoc docstring as Markdown."""
    summary, *rest = re.split(r"\n\n(\w[\w ]*)\n-{3,}\n", inspect.getdoc(item) or "")
    yield summary
    for title, text in zip(rest[::2], rest[1::2], strict=True):
        yield f"**{title}**"
        if title == "Examples":
            yield f"```pycon\n{text}\n\n```"
        elif title in ("Notes", "References"):
            yield text
        else:
            text = re.sub(r"(?m)^(\S.*?) : (.*)$", r"`\1` (\2)", text)
            yield re.sub(r"(?m)^(?=\S)", "- ", re.sub(r"(?m)^(\S.*)\n {4}", r"\1:\n    ", text))


def entries(module: ModuleType) -> Iterator[str]:
    yield f"## {module.__name__}"
    for name in module.__all__:
        item = getattr(module, name)
        if module is cnbc and name in eacc.__all__:
            continue
        yield heading(3, name, item)
        yield from body(item)
        for method in METHODS:
            if hasattr(item, method):
                yield heading(4, f"{name}.{method}", getattr(item, method))
                yield from body(getattr(item, method))


def page() -> str:
    parts = (part for module in (eacc, cnbc, eacc.plot) for part in entries(module))
    return "\n\n".join([INTRODUCTION, *parts]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
