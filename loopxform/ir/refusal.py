"""The record of why a transform leaves a loop as it is."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Literal, TypeAlias

from xdsl.ir import Operation, SSAValue

RefusalKind: TypeAlias = Literal[
    "structure",
    "carried-value",
    "dependence",
    "overlap",
    "side-effect",
    "undefined",
    "affine",
    "limit",
]


class _Sentence:
    """A field that holds a string, or a function that makes the string when it is first read."""

    def __get__(self, refusal: "Refusal | None", owner: type | None = None) -> str:
        if refusal is None:
            raise AttributeError("a refusal has no default reason")
        if not isinstance(text := vars(refusal)["reason"], str):
            text = vars(refusal)["reason"] = text()
        return text

    def __set__(self, refusal: "Refusal", text: str | Callable[[], str]) -> None:
        vars(refusal)["reason"] = text


@dataclass(frozen=True)
class Refusal:
    """The reason why a transform declines a loop. A plan returns it, and changes nothing."""

    reason: _Sentence = _Sentence()
    """A sentence that a user can act on. If it is costly to make, pass a function that makes it."""
    ops: tuple[Operation, ...] = ()
    """The ops that cause the refusal, if they are not just the loop itself."""
    is_obvious: bool = False
    """Whether the transform is simply not meant for this loop, which then gets no remark."""
    _: KW_ONLY
    kind: RefusalKind = "structure"
    """The category of the reason. `docs/api.md` explains each one."""
    overlaps: tuple[tuple[SSAValue, SSAValue], ...] = ()
    """For the kind "overlap": the transform would apply if no pair of these buffers overlapped."""

    def explained(self, before: str = "", after: str = "", **changes: Any) -> "Refusal":
        """Return a copy with text added around the reason, and any other fields changed."""
        return replace(self, reason=lambda: f"{before}{self.reason}{after}", **changes)
