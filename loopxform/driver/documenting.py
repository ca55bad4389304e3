"""Gives a pass and a pattern the documentation of their transform's function, for `help()`."""

import re
from collections.abc import Callable
from inspect import cleandoc
from typing import TypeVar

_Class = TypeVar("_Class", bound=type)

_OPTIONS = {
    "function": "Transform only the loops in these functions.",
    "loop": "Transform only these loops, named by induction variable or by number.",
    "tag": "Transform only the loops that have this attribute.",
    "remarks": "Report each rewrite and refusal. Give a pass True, or a pattern a `Remarks`.",
    "verify_each": "Verify the IR after each rewrite.",
}
_ENDING = """The IR is changed in place, and a loop that is declined stays as it is.

Raises:
    ValueError: An option has a value that it cannot have.
    NoSuchLoop: `function`, `loop` or `tag` matches nothing."""


def documented_by(function: Callable[..., object] | None = None) -> Callable[[_Class], _Class]:
    """Return a class decorator that adds the example and the options in `function`'s docstring.

    Without a function, the example and the options come from the docstring of the class itself.
    """

    def add(cls: _Class) -> _Class:
        summary, _, text = cleandoc((function or cls).__doc__ or "").partition("\n\n")
        summary = cleandoc(cls.__doc__ or "") if function else summary
        example, _, arguments = re.split(r"\n\n(?:Returns|Raises):", text)[0].partition("Args:")
        entries = re.findall(r"^    (\w+): (.*(?:\n {8}.*)*)", arguments, re.MULTILINE)
        fields = getattr(cls, "__dataclass_fields__", ())
        options = (f"    {k}: {v}" for k, v in (dict(entries) | _OPTIONS).items() if k in fields)
        parts = [summary, example.strip("\n"), "\n".join(["Args:", *options])]
        cls.__doc__ = "\n\n".join(filter(None, [*parts, _ENDING]))
        return cls

    return add
