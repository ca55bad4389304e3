"""Reads pipelines and pass options as `mlir-opt` does. Bad text raises `ValueError`."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

_CLOSERS = {"(": ")", "{": "}", '"': '"', "'": "'"}
_ANCHORS = ("builtin.module", "func.func", "any")


class MlirPass(NamedTuple):
    name: str
    options: str = ""
    anchors: tuple[str, ...] = ()
    """The names of the ops that the pipeline nests the pass in, outermost first."""


def _split(text: str, separators: str) -> list[str]:
    """Split `text` at the separators that are outside all brackets and quotes."""
    parts, awaited = [""], list[str]()
    for character in text:
        is_quoted = bool(awaited) and awaited[-1] in "\"'"
        if awaited and character == awaited[-1]:
            awaited.pop()
        elif character in _CLOSERS and not is_quoted:
            awaited.append(_CLOSERS[character])
        elif character in ")}" and not is_quoted:
            raise ValueError(f"unexpected '{character}' in '{text}'")
        elif character in separators and not awaited:
            parts.append("")
            continue
        parts[-1] += character
    if awaited:
        raise ValueError(f"missing {awaited[-1]!r} in '{text}'")
    return [part.strip() for part in parts]


def _unwrapped(value: str) -> str:
    is_wrapped = len(value) > 1 and value[0] + value[-1] in ("{}", '""', "''")
    return value[1:-1].strip() if is_wrapped else value


def read_options(text: str) -> Iterator[tuple[str, str]]:
    """Yield the names and values in text such as `a=1 b=2,3 c`."""
    for option in filter(None, _split(text, " \t\n")):
        name, _, value = option.partition("=")
        yield name, _unwrapped(value)


def read_pipeline(text: str) -> list[MlirPass]:
    """Return each pass in `builtin.module(func.func(a{x=1},b))`."""
    if len(parts := _split(text, ",")) > 1 or not re.match(r"[\w.]+\s*\(", parts[0]):
        raise ValueError(f"expected builtin.module(...) around '{text}'")
    return list(_passes(parts[0], ()))


def _passes(text: str, anchors: tuple[str, ...]) -> Iterator[MlirPass]:
    if nested := re.fullmatch(r"([\w.]+)\s*\((.*)\)", text, re.DOTALL):
        if nested[1] not in _ANCHORS:
            known = ", ".join(_ANCHORS)
            raise ValueError(f"passes cannot be confined to '{nested[1]}'; nest them in {known}")
        for part in _split(nested[2], ",") if nested[2].strip() else ():
            yield from _passes(part, (*anchors, nested[1]))
    elif single := re.fullmatch(r"([\w-]+)\s*(?:\{(.*)\})?", text, re.DOTALL):
        yield MlirPass(single[1], single[2] or "", anchors)
    else:
        raise ValueError(f"expected a pass, but got '{text}'")


def boolean(text: str) -> bool:
    if text in ("", "1", "true", "True", "TRUE"):
        return True
    if text in ("0", "false", "False", "FALSE"):
        return False
    raise ValueError("true or false")


def integer(least: int, most: int = (1 << 32) - 1) -> Callable[[str], int]:
    def read(text: str) -> int:
        is_octal = re.fullmatch(r"0\d+", text)
        try:
            number = int(text, 8 if is_octal else 0)
        except ValueError:
            number = None
        if number is None or not least <= number <= most:
            raise ValueError(f"an integer from {least} to {most}")
        return number

    return read


def integers(least: int) -> Callable[[str], tuple[int, ...]]:
    def read(text: str) -> tuple[int, ...]:
        try:
            return tuple(map(integer(least), strings(text)))
        except ValueError:
            raise ValueError(f"integers from {least}, with commas between them") from None

    return read


def is_same_value(text: str, default: str) -> bool:
    """Return whether `text` and `default` are one value, such as `0.3` and `3.000000e-01`."""
    if default in ("true", "false"):
        return boolean(text) == boolean(default)
    read = integer(-(1 << 63), 1 << 64) if re.fullmatch(r"-?\d+", default) else float
    try:
        return read(text) == read(default)
    except ValueError:
        return text == default


def strings(text: str) -> tuple[str, ...]:
    return tuple(map(_unwrapped, _split(text, ","))) if text else ()
