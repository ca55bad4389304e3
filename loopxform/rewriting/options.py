"""Checks the options of a transform, a pattern or a pass against their type hints.

An option is a boolean, a `Literal`, an integer, a string, or a sequence of integers or strings. An
`int` must be positive, unless it is annotated with a `Range`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    TypeAlias,
    Union,
    cast,
    get_args,
    get_origin,
    get_type_hints,
)


@dataclass(frozen=True)
class Range:
    """The values that an integer option may have. Both ends are included, and None is no limit.

    For example, `shift: Annotated[int, Range(-8, 8)] = 0` declares an option from -8 to 8, and
    `Annotated[int, Range()]` takes any integer. An option of the plain type `int` must be positive.
    """

    least: int | None = None
    most: int | None = None

    def __contains__(self, value: object) -> bool:
        if type(value) is not int:
            return False
        return (self.least is None or self.least <= value) and (
            self.most is None or value <= self.most
        )

    def __str__(self) -> str:
        if self == Range(1):
            return "a positive integer"
        lower = "" if self.least is None else f" from {self.least}"
        return f"an integer{lower}" + ("" if self.most is None else f" up to {self.most}")


Position: TypeAlias = Annotated[int, Range(0)]
_WORDS: dict[object, str] = {bool: "true or false", str: "a name"}


@dataclass(frozen=True)
class _Kind:
    types: tuple[object, ...]
    choices: tuple[object, ...]
    is_list: bool

    @staticmethod
    def of(hint: Any) -> "_Kind":
        origin, arguments = get_origin(hint), get_args(hint)
        if origin is Literal:
            return _Kind((), arguments, False)
        if hint is int or (origin is Annotated and isinstance(arguments[1], Range)):
            return _Kind((arguments[1] if origin else Range(1),), (), False)
        if origin not in (Union, UnionType, Sequence, tuple):
            return _Kind((hint,), (), False)
        parts = [_Kind.of(x) for x in arguments if x not in (NoneType, ...)]
        return _Kind(
            tuple(dict.fromkeys(type for part in parts for type in part.types)),
            tuple(choice for part in parts for choice in part.choices),
            origin in (Sequence, tuple) or any(part.is_list for part in parts),
        )

    def accepts(self, values: Sequence[object]) -> bool:
        is_right_number = len(values) == 1 or (self.is_list and len(values) > 1)
        return is_right_number and all(map(self._accepts_one, values))

    def _accepts_one(self, value: object) -> bool:
        is_in_range = any(isinstance(x, Range) and value in x for x in self.types)
        return value in self.choices or is_in_range or (type(value) in self.types and value != "")

    def __str__(self) -> str:
        if self.choices:
            return f"one of {', '.join(map(str, self.choices))}"
        one = " or ".join(_WORDS.get(type) or str(type) for type in self.types)
        return f"{one}, or several with commas between them" if self.is_list else one


@cache
def _kinds(owner: type) -> dict[str, _Kind]:
    hints = get_type_hints(owner, include_extras=True)
    kinds = {field.name: _Kind.of(hints[field.name]) for field in fields(owner)}
    return {
        name: kind
        for name, kind in kinds.items()
        if all(x in _WORDS or isinstance(x, Range) for x in kind.types)
    }


def check_option_name(owner: type, title: str, name: str) -> None:
    if name not in (names := [field.name for field in fields(owner)]):
        known = ", ".join(sorted(names)).replace("_", "-") or "none"
        raise ValueError(f"{title} has no option '{name.replace('_', '-')}'; it has {known}")


def check_option(owner: type, title: str, name: str, values: Sequence[object]) -> None:
    """Raises `ValueError`, with a message that names the option, and the pass if there is one."""
    check_option_name(owner, title, name)
    option, prefix = name.replace("_", "-"), f"{title}: " if title else ""
    if (kind := _kinds(owner).get(name)) and not kind.accepts(values):
        given = ",".join(str(x).lower() if isinstance(x, bool) else repr(x) for x in values)
        raise ValueError(f"{prefix}option '{option}' must be {kind}, but got {given or 'no value'}")


def as_tuple(value: object) -> tuple[Any, ...]:
    """Return the values of an option as a tuple, whether none, one or several were given."""
    if isinstance(value, list | tuple):
        return tuple(cast(Sequence[Any], value))
    return () if value is None else (value,)


@dataclass(frozen=True, kw_only=True)
class Options:
    """A dataclass whose fields are options, which are checked when it is constructed."""

    def __post_init__(self) -> None:
        title = getattr(self, "name", "")
        for field in fields(self):
            if (value := getattr(self, field.name)) is not field.default:
                check_option(type(self), title, field.name, as_tuple(value))
                if isinstance(value, list | tuple):
                    # As on the command line, a list of one value means that value.
                    values = as_tuple(cast(object, value))
                    object.__setattr__(self, field.name, values[0] if len(values) == 1 else values)
