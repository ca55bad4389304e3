"""Makes a loop count from 0 in steps of 1. See `docs/passes/normalize-loops.md`."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint

from ..analysis.builder_choice import builder_for, leaves_affine, own_builder
from ..ir.affine_maps import fits_a_map
from ..ir.builder import Emitter
from ..ir.expressions import Index, IndexExpr, least
from ..ir.intervals import ANY_INDEX, interval_of
from ..ir.iteration_space import IterationSpace, counter_type, exceeds_trip_limit
from ..ir.refusal import Refusal
from ..ir.trip_count import Bounds
from ..lowering.edit import why_results_must_stay
from ..models import Loop, LoopBuilder, loop_of
from ..models.loop_builder import run_time_value
from ..models.registry import as_loop
from ..rewriting.building import close_loop, derived_name, move_body
from ..rewriting.tracking import current_op
from ..rewriting.transform import Request, Transform


@dataclass(frozen=True)
class Plan:
    loop: Loop
    builder: LoopBuilder
    counts: tuple[Index | None, ...]
    """The trip count of each dimension, or None if arith ops have to compute it."""
    why_not_affine: str


@dataclass(frozen=True, kw_only=True)
class Normalize(Transform[Plan]):
    verb = "normalized"

    def plan(self, loop: Loop, request: Request) -> Plan | Refusal:
        if _is_normal(loop):
            return Refusal("it already counts from 0 in steps of 1", is_obvious=True)
        if isinstance(own := own_builder(loop), Refusal):
            return own
        if any(bounds.has_bad_step for bounds in loop.ranges):
            return Refusal("the step is not positive", kind="undefined")
        if any(exceeds_trip_limit([bounds]) for bounds in loop.ranges):
            return Refusal("the loop runs 2^63 times or more", kind="limit")
        counts = [_closed_count(bounds, own) for bounds in loop.ranges]
        if None in counts and (refusal := why_results_must_stay(loop.op)):
            return refusal
        ranges = [
            _from_zero(bounds, run_time_value() if count is None else count)
            for bounds, count in zip(loop.ranges, counts, strict=True)
        ]
        why_not_affine = next(filter(None, map(_what_is_not_affine, loop.ranges)), None)
        builder = builder_for(loop, ranges, affine_indices=not why_not_affine)
        if isinstance(builder, Refusal):
            return builder
        return Plan(loop, builder, tuple(counts), why_not_affine or "its trip count may overflow")

    def describe(self, plan: Plan) -> str:
        if leaves_affine(plan.builder):
            kind = "scf.parallel" if plan.loop.is_parallel else "scf.for"
            return f"normalized as an {kind}, since {plan.why_not_affine}"
        return "normalized"

    def rewrite(self, plan: Plan, edit: Emitter) -> Sequence[Operation]:
        loop, builder = plan.loop, plan.builder
        place = builder.place_for_bounds(loop)
        ahead = edit if place is loop.op else edit.before(place)
        ranges: list[Bounds] = []
        for bounds, count in zip(loop.ranges, plan.counts, strict=True):
            edit.reuse(bounds.lower, bounds.step)
            count = IterationSpace.emit(ahead, [bounds]).total if count is None else count
            ranges.append(_from_zero(bounds, count))

        body = Block(arg_types=[*(x.type for x in ranges), *(x.type for x in loop.inits)])
        inside = edit.at(InsertPoint.at_end(body))
        indices: list[SSAValue] = []
        for bounds, old, trip in zip(
            loop.ranges, loop.induction_variables, body.args, strict=False
        ):
            trip.name_hint = derived_name(old, None if bounds.is_normal else "trip")
            lower = builder.invariant(edit, bounds.lower, bounds.type)
            steps = IndexExpr.of(inside.ints(bounds.type).convert(trip, trip.type)) * bounds.step
            indices.append(inside.value(builder.index(inside, steps + lower, old.type), old.type))
        yielded = move_body(inside, loop, [*indices, *body.args[len(ranges) :]])
        new = close_loop(edit, builder, loop, ranges, loop.inits, body, yielded)
        edit.replace(loop.op, new.results)
        return [new]


def normalize(loop: Loop | Operation) -> Loop:
    """Make a loop count from 0 in steps of 1, and compute its old index in the body.

        for %i = 1 to 10 step 4 {          for %i_trip = 0 to 3 {
          use(%i)                   ->       %i = %i_trip * 4 + 1
        }                                    use(%i)
                                           }

    Args:
        loop: A counted loop. If it is parallel, each of its dimensions is normalized.

    Returns:
        The new loop, or the same loop if it already counts from 0 in steps of 1.

    Raises:
        Refused: The step is not positive, the loop runs 2^63 times or more, or an affine op would
            have to be lowered and cannot be.
        LoopIsGone: An earlier transform has replaced `loop`.
    """
    if (current := loop_of(current_op(loop))) and _is_normal(current):
        return current
    return as_loop(Normalize()(loop)[0])


def _is_normal(loop: Loop) -> bool:
    return bool(loop.ranges) and all(bounds.is_normal for bounds in loop.ranges)


def _from_zero(old: Bounds, count: Index) -> Bounds:
    return Bounds(0, count, 1, counter_type([old]), old.unsigned)


def _closed_count(bounds: Bounds, builder: LoopBuilder) -> Index | None:
    """Return the trip count if it needs no arith ops, and otherwise None.

    It is then a constant, the upper bound, or an affine expression that cannot overflow.
    """
    if bounds.count is not None:
        return bounds.count
    if bounds.is_normal and (builder.is_affine or bounds.type == counter_type([bounds])):
        return bounds.upper
    if not builder.is_affine:
        return None
    counts: list[IndexExpr] = []
    for upper, lower in bounds.spans():
        span = upper - lower
        interval = interval_of(span, bounds.known)
        if not fits_a_map(span) or not interval.within(ANY_INDEX):
            return None
        counts.append(span.ceil_div(bounds.step))
        if interval.least == ANY_INDEX.least:
            # MLIR lowers `ceildiv` through a negation, which overflows for the smallest index and
            # gives a large count. Taking the minimum with the span itself keeps the loop empty.
            counts.append(span)
    return least(counts)


def _what_is_not_affine(bounds: Bounds) -> str | None:
    lower = IndexExpr.of(bounds.lower)
    if len(lower.options("max")) > 1:
        return "its lower bound is a max"
    if not fits_a_map(lower):
        return "its lower bound is not affine"
    starts_natural = interval_of(lower, bounds.known).least >= 0
    return (
        None
        if starts_natural or bounds.offsets_fit
        else "the iteration number times the step may overflow"
    )
