"""Reads the bounds of an inner loop as linear functions of an outer induction variable."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from xdsl.ir import Operation, SSAValue

from ..ir.expressions import Compound, IndexExpr
from ..ir.names import name_of
from ..ir.refusal import Refusal
from ..ir.traversal import is_defined_in
from ..ir.trip_count import Bounds
from ..models import Loop
from ..models.loop_like import loop_name
from ..models.ranges import Ranges


@dataclass(frozen=True)
class MovingBounds:
    bounds: Bounds
    """The bounds in terms of the outer index and fixed values. No part of them overflows."""
    lower: IndexExpr | None
    """The operand of the lower bound's `max` that depends on the outer index, if one does."""
    upper: IndexExpr | None
    """The operand of the upper bound's `min` that depends on the outer index, if one does."""


def moving_bounds(
    inner: Loop, index: SSAValue, is_fixed: Callable[[SSAValue], bool]
) -> MovingBounds | Refusal:
    """Return the bounds of `inner` in terms of `index` and the values that are fixed."""
    (bounds,), name = inner.ranges, loop_name(inner)
    if bounds.unsigned or bounds.constant_step != 1:
        return Refusal(f"{name} must be signed and have a step of 1", (inner.op,))

    def is_known(value: SSAValue) -> bool:
        return value is index or is_fixed(value)

    def is_linear(option: IndexExpr) -> bool:
        compounds = (IndexExpr.of(x) for x in option.terms if isinstance(x, Compound))
        return (
            all(x.type == bounds.type == index.type for x in option.values())
            and not any(index in x.values() for x in compounds)
            and not option.may_divide_by_zero
        )

    known = Ranges(inner.op, keeps=is_known)
    lower, upper = (known.exact(end, bounds) for end in (bounds.lower, bounds.upper))
    sides = lower.options("max"), upper.options("min")
    if unknown := next((x for x in (*lower.values(), *upper.values()) if not is_known(x)), None):
        return Refusal(
            f"a bound of {name} uses {name_of(unknown)}, which is computed inside the nest and may"
            " wrap or is not affine; if that value is loop-invariant, try hoist-invariants first",
            (inner.op,),
        )
    lowers, uppers = ([x for x in side if index in x.terms] for side in sides)
    if not all(is_linear(x) for side in sides for x in side) or lowers[1:] or uppers[1:]:
        return Refusal(f"the bounds of {name} are not linear in the outer index", (inner.op,))
    written = replace(bounds, lower=lower.simplest(), upper=upper.simplest(), step=1)
    return MovingBounds(written, next(iter(lowers), None), next(iter(uppers), None))


def as_analysed(edge: IndexExpr, inner: Operation, outer: Operation) -> IndexExpr:
    """Return a bound of `inner` in terms of the values that the dependence analysis uses for it.

    If one of those is computed inside `outer`, a schedule cannot use it, so return `edge` itself.
    """
    exact = Ranges(inner).exact(edge)
    others = set(exact.values()).difference(edge.values())
    return edge if any(is_defined_in(value, outer) for value in others) else exact
