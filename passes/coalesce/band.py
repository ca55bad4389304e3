"""Decides how much of a nest can become one loop. Nothing here changes the IR."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, takewhile
from operator import is_not
from typing import TypeGuard

from xdsl.dialects import affine, memref, scf, vector
from xdsl.ir import Operation, Use

from loopxform.affine_lowering import why_not_lowerable
from loopxform.affine_maps import may_divide_by_zero
from loopxform.affine_validity import ACCESSES, applied_maps
from loopxform.edit import why_results_must_stay
from loopxform.editing import body_ops
from loopxform.effects import is_effect_free, may_not_return
from loopxform.integers import constant_of
from loopxform.models import Loop, loop_of
from loopxform.models.scf import UNSIGNED
from loopxform.names import name_of, op_name
from loopxform.trip_count import exceeds_trip_limit

from .hoisting import Hoisting
from .slots import Invariants, Wiring

_STACK_ALLOCATIONS = ("memref.alloca", "llvm.alloca")
_ACCESSES = (*ACCESSES, memref.LoadOp, memref.StoreOp, vector.LoadOp, vector.StoreOp)


@dataclass(frozen=True)
class Options:
    depth: int | None
    imperfect: bool
    counts: bool


@dataclass(frozen=True)
class Band:
    """Two or more loops that can be merged, outermost first."""

    loops: tuple[Loop, ...]
    wiring: Wiring
    hoisted: tuple[Operation, ...]
    """Ops between the loops that can run once, ahead of the band, in this order."""
    beyond_depth: tuple[Loop, ...]
    """The loops that only the `depth` option keeps out."""
    end: str | None
    """Why the band goes no deeper, if there is a deeper loop."""
    leaves_affine: bool
    """Whether the loops are affine, but the indices of the merged one cannot be."""
    first_busy_level: int
    """The outermost loop that does something even if the loops in it are empty."""
    counts: bool
    """Whether the indices are to be carried as counters."""


@dataclass(frozen=True)
class Refusal:
    reason: str


def is_for(op: Operation) -> TypeGuard[scf.ForOp | affine.ForOp]:
    return isinstance(op, scf.ForOp | affine.ForOp)


def find_band(
    outermost: Loop, options: Options, settled: Container[Operation] = ()
) -> Band | Refusal | None:
    """The band that starts at `outermost`. None if it holds no loop, and so is no nest."""
    nest = list(_nest(outermost))
    if len(nest) == 1:
        reason = _why_no_inner_loop(outermost)
        return Refusal(reason) if reason else None
    # An attribute may promise what a new carried dependence would make false.
    hint = next((name for name in outermost.op.attributes if name != UNSIGNED), None)
    if hint and options.counts:
        return Refusal(f"indices=count adds dependences that attribute {hint!r} may forbid")
    imperfect = options.imperfect and not hint
    barred = (
        f" (imperfect=true does not apply with attribute {hint!r})" if options.imperfect else ""
    )

    invariants = Invariants(nest)
    nest = [_with_resolved_bounds(loop, invariants) for loop in nest]
    hoisting = Hoisting(invariants)
    length, end = 1, _why_bad_step(nest[0])
    while end is None and length < len(nest):
        outer, inner = nest[length - 1 : length + 1]
        hoisting.enter(outer, inner)
        end = _why_unlike(outer, inner) or _why_not_rectangular(inner, hoisting)
        if imperfect:
            end = end or _why_stack_outlives(outer, inner) or _why_guarded(nest[: length + 1])
        elif not end and (reason := _why_imperfect(outer, inner)):
            end = f"the nest is imperfect: {reason}{barred}"
        if options.depth == 1 or inner.op in settled:
            end = f"depth={options.depth}"
        length += end is None
    if length == 1:
        return Refusal(end or "")
    loops, beyond_depth = nest[:length][: options.depth], nest[options.depth or length : length]
    end = f"depth={options.depth}" if beyond_depth else end or _why_no_inner_loop(nest[-1])

    wiring = Wiring(loops, invariants)
    if not imperfect and (reason := wiring.left_over()):
        return Refusal(f"the nest carries a value: {reason}{barred}")
    busy_level = _first_busy_level(loops, wiring) if imperfect else len(loops) - 1
    if _runs_too_often(loops, busy_level):
        return Refusal("the merged loop would run 2^63 times or more")
    is_symbolic = any(loop.bounds is None for loop in loops)
    leaves_affine = isinstance(outermost.op, affine.ForOp) and (is_symbolic or options.counts)
    may_lower = leaves_affine or busy_level < len(loops) - 1
    if may_lower and (reason := why_not_lowerable(outermost.op.walk())):
        return Refusal(f"affine ops in the band may have to be lowered, but {reason}")
    divides_at_run_time = any(not loop.bounds or loop.bounds.count is None for loop in loops)
    if divides_at_run_time and (reason := why_results_must_stay(outermost.op)):
        return Refusal(reason)
    bodies = {loop.body for loop in loops[:-1]}
    return Band(
        loops=tuple(loops),
        wiring=wiring,
        hoisted=tuple(op for op in hoisting.hoistable if op.parent in bodies),
        beyond_depth=tuple(beyond_depth),
        end=end,
        leaves_affine=leaves_affine,
        first_busy_level=busy_level,
        counts=options.counts,
    )


def _nest(loop: Loop | None) -> Iterator[Loop]:
    """`loop`, the only loop directly in it, and so on."""
    while loop is not None:
        yield loop
        inner = [op for op in loop.body.ops if op.regions and is_for(op)]
        loop = loop_of(inner[0]) if len(inner) == 1 else None


def _with_resolved_bounds(loop: Loop, invariants: Invariants) -> Loop:
    if (bounds := loop.bounds) is None:
        return loop
    lower, upper, step = (
        x if isinstance(x, int) else invariants.resolve(x)
        for x in (bounds.lower, bounds.upper, bounds.step)
    )
    if (lower, upper, step) == (bounds.lower, bounds.upper, bounds.step):
        return loop
    return replace(loop, bounds=replace(bounds, lower=lower, upper=upper, step=step))


def _first_busy_level(loops: Sequence[Loop], wiring: Wiring) -> int:
    for level, threads in enumerate(wiring.threads):
        beside = (op for op in body_ops(loops[level].body) if op is not loops[level + 1].op)
        if len(threads) < len(wiring.carried[level]) or not all(map(is_effect_free, beside)):
            return level
    return len(loops) - 1


def _runs_too_often(loops: Sequence[Loop], busy_level: int) -> bool:
    known_above = sum(loop.bounds is not None for loop in loops[: busy_level + 1])
    return exceeds_trip_limit([loop.bounds for loop in loops if loop.bounds], known_above - 1)


def _name(loop: Loop) -> str:
    return f"loop {name_of(loop.induction_variable, 'with an unnamed index')}"


def _why_no_inner_loop(loop: Loop) -> str | None:
    holders = [op for op in loop.body.ops if op.regions and any(map(is_for, op.walk()))]
    if (siblings := sum(map(is_for, holders))) > 1:
        return f"{_name(loop)} holds {siblings} sibling loops"
    if siblings:
        return "the step of the inner loop is not positive"
    return f"the next loop is inside {op_name(holders[0])}" if holders else None


def _why_bad_step(loop: Loop) -> str | None:
    if loop.bounds and loop.bounds.has_bad_step:
        return f"the step of {_name(loop)} is not positive"
    return None


def _why_unlike(outer: Loop, inner: Loop) -> str | None:
    if inner.op.name != outer.op.name:
        return f"{_name(inner)} is an {inner.op.name} in an {outer.op.name}"
    if inner.op.attributes != outer.op.attributes:
        return f"{_name(inner)} has other attributes than {_name(outer)}"
    return None


def _why_not_rectangular(inner: Loop, hoisting: Hoisting) -> str | None:
    if obstacle := hoisting.obstacle_to_bounds(inner):
        return f"the bounds of {_name(inner)} {obstacle}"
    if any(may_divide_by_zero(bound.map.results) for bound in applied_maps(inner.op)):
        return f"the bounds of {_name(inner)} may divide by zero"
    return _why_bad_step(inner)


def _why_imperfect(outer: Loop, inner: Loop) -> str | None:
    *before, last = body_ops(outer.body)
    if last is not inner.op:
        return f"{op_name(last)} follows {_name(inner)}"
    if effect := next((op for op in before if not is_effect_free(op)), None):
        return f"{op_name(effect)} ahead of {_name(inner)} may have effects"
    return None


def _why_guarded(loops: Sequence[Loop]) -> str | None:
    """The merged loop uses all bounds at once, but a call may end the program ahead of the last.

    Until a loop is reached, its step may be zero and its bounds poison.
    """
    *outers, inner = loops
    for level, (outer, following) in enumerate(pairwise(loops)):
        ahead = takewhile(partial(is_not, following.op), outer.body.ops)
        if (guard := next(filter(may_not_return, ahead), None)) is None:
            continue
        if not _has_proven_bounds(inner, outers[: level + 1]):
            return (
                f"{op_name(guard)} may not return, and the bounds of {_name(inner)} come after it"
            )
    return None


def _has_proven_bounds(loop: Loop, reached: Sequence[Loop]) -> bool:
    """Whether each bound is a constant, or did no harm in a loop that was reached already."""
    values = {value for outer in reached for value in outer.bound_operands}
    steps = [outer.bounds.step for outer in reached if outer.bounds]
    if loop.bounds and constant_of(loop.bounds.step) is None and loop.bounds.step not in steps:
        return False
    return all(value in values or constant_of(value) is not None for value in loop.bound_operands)


def _why_stack_outlives(outer: Loop, inner: Loop) -> str | None:
    """A loop frees its stack allocations after each trip, and merged trips are shorter."""
    ops = body_ops(outer.body)
    unscoped = (op for op in ops[: ops.index(inner.op)] if not isinstance(op, memref.AllocaScopeOp))
    before = dict.fromkeys(nested for op in unscoped for nested in op.walk())
    for op in before:
        uses = (use for result in op.results for use in result.uses)
        if op_name(op) in _STACK_ALLOCATIONS and not all(
            use.operation in before and _is_access(use) for use in uses
        ):
            return f"the {op_name(op)} ahead of {_name(inner)} may have to outlive its iteration"
    return None


def _is_access(use: Use) -> bool:
    """Whether the memory is read or written here, and its address goes nowhere."""
    return isinstance(use.operation, _ACCESSES) and use.index == (0 if use.operation.results else 1)
