"""Decides what the options allow to be merged, and which attributes the merged loop keeps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from xdsl.ir import Attribute

from ...ir.refusal import Refusal
from ...models import Loop
from ...models.loop_like import loop_name
from ...rewriting.building import attributes_of
from ...rewriting.transform import Request

Attributes: TypeAlias = Literal["equal", "innermost", "outermost", "none"]


@dataclass(frozen=True)
class Rules:
    depth: int | None
    imperfect: bool
    irregular: bool
    counts: bool
    attributes: Attributes
    request: Request
    chunk: int | None = None

    def barring_attribute(self, outermost: Loop) -> str | None:
        """Return an attribute that a new dependence between iterations could make untrue."""
        hints = attributes_of(outermost, self.request.tag) if self.attributes == "equal" else ()
        return next(iter(hints), None)

    def why_out_of_depth(self, inner: Loop, depth: int) -> Refusal | None:
        """Return a refusal if the `depth` option excludes `inner` as loop number `depth`."""
        if depth > (self.depth or depth) or inner.op in self.request.settled:
            return Refusal(f"depth={self.depth}")
        return None

    def why_unlike(self, outer: Loop, inner: Loop) -> Refusal | None:
        name, tag = loop_name(inner), self.request.tag
        if inner.op.name != outer.op.name and (inner.is_parallel or not self.irregular):
            return Refusal(f"{name} is an {inner.op.name} in an {outer.op.name}", (inner.op,))
        if not inner.ranges:
            return Refusal(f"the model of {inner.op.name} gives {name} no bounds", (inner.op,))
        if self.attributes != "equal":
            return None
        outers, inners = attributes_of(outer, tag), attributes_of(inner, tag)
        if outers != inners:
            odd = next(key for key in outers | inners if outers.get(key) != inners.get(key))
            reason = f"{name} and {loop_name(outer)} have different attributes"
            advice = (
                f"; if {odd!r} only marks a loop, name it in the tag option"
                if odd in outers
                else ""
            )
            return Refusal(reason + advice, (inner.op,))
        if outer.ranges[0].unsigned != inner.ranges[0].unsigned and not self.irregular:
            reason = f"only one of {name} and {loop_name(outer)} has unsignedCmp"
            return Refusal(reason, (inner.op,))
        return None

    def kept(self, outermost: Loop, innermost: Sequence[Loop]) -> dict[str, Attribute] | Refusal:
        """Return the attributes of the merged loop. They include the outermost loop's tag."""
        if self.attributes in ("equal", "outermost"):
            return attributes_of(outermost)
        tag = self.request.tag
        kept = {name: x for name, x in outermost.op.attributes.items() if name == tag}
        for loop in innermost if self.attributes == "innermost" else ():
            for name, hint in attributes_of(loop, tag).items():
                if kept.setdefault(name, hint) != hint:
                    return Refusal(f"the innermost loops differ in attribute {name!r}", (loop.op,))
        return kept


def why_bad_step(loop: Loop) -> Refusal | None:
    if any(bounds.has_bad_step for bounds in loop.ranges):
        return Refusal(
            f"the step of {loop_name(loop)} is not positive", (loop.op,), kind="undefined"
        )
    return None
