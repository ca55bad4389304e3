"""Decides how much of a nest can become one counted loop. Nothing here changes the IR."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from math import prod

from xdsl.ir import Use

from ...analysis.builder_choice import builder_for, own_builder
from ...analysis.carried_values import Invariants, Wiring
from ...analysis.inner_loops import (
    nest_of,
    ops_ahead,
    why_bounds_must_wait,
    why_imperfect,
    why_nest_ends,
)
from ...analysis.invariance import Hoisting
from ...analysis.memory.effects import STACK_ALLOCATIONS
from ...ir.affine_maps import fits_a_map
from ...ir.effects import is_effect_free
from ...ir.expressions import IndexExpr
from ...ir.integers import INDEX
from ...ir.iteration_space import counter_type, exceeds_trip_limit
from ...ir.names import op_name
from ...ir.refusal import Refusal
from ...ir.traversal import body_ops, walk
from ...ir.trip_count import Bounds
from ...lowering.affine import why_not_lowerable
from ...lowering.edit import why_results_must_stay
from ...models import Loop, LoopBuilder
from ...models.loop_builder import run_time_value
from ...models.loop_like import loop_name
from ...models.registry import access_of
from .plan import MergePlan
from .rules import Rules, why_bad_step


def rectangular_band(outermost: Loop, rules: Rules) -> MergePlan | Refusal:
    """Plan to merge as many loops as possible, from `outermost` inwards, into a counted loop."""
    nest = list(nest_of(outermost))
    if len(nest) == 1:
        return why_nest_ends(outermost) or Refusal("it holds no loop", is_obvious=True)
    if isinstance(builder := own_builder(outermost), Refusal):
        return builder
    hint = rules.barring_attribute(outermost)
    if hint and rules.counts:
        return Refusal(
            f"indices=count would add dependences that attribute {hint!r} may forbid",
            kind="dependence",
        )
    imperfect = rules.imperfect and not hint
    option = "irregular" if rules.irregular else "imperfect"
    barred = f" ({option}=true does not apply with attribute {hint!r})" if hint else ""
    barred = barred if rules.imperfect else ""

    rules = replace(rules, irregular=False) if hint else rules

    invariants = Invariants(nest)
    nest = [invariants.resolved(loop) for loop in nest]
    hoisting = Hoisting(invariants)
    loops, end = nest[:1], why_bad_step(nest[0])
    while end is None and len(loops) < len(nest):
        outer, inner = loops[-1], nest[len(loops)]
        hoisting.enter(outer, inner)
        end = rules.why_out_of_depth(inner, 2) or rules.why_unlike(outer, inner)
        end = end or hoisting.why_bounds_stay(inner) or why_bad_step(inner)
        end = end or _why_not_beside([*loops, inner], imperfect, barred)
        if end is None:
            loops.append(inner)
    if len(loops) == 1:
        assert end is not None
        return end
    loops, beyond_depth = loops[: rules.depth], loops[rules.depth or len(loops) :]
    end = Refusal(f"depth={rules.depth}") if beyond_depth else end or why_nest_ends(nest[-1])

    wiring = Wiring(loops, invariants)
    if not imperfect and (refusal := wiring.left_over()):
        at_fault = tuple(loop.op for loop in loops if loop.slots)
        return refusal.explained("the nest carries a value: ", barred, ops=at_fault)
    busy_level = _first_busy_level(loops, wiring) if imperfect else len(loops) - 1
    # Only `irregular` merges mixed dialects, and that option promises to add no division.
    counts = rules.counts or _is_mixed(loops)
    if isinstance(builder := row_builder(loops, busy_level, counts), Refusal):
        return builder
    if isinstance(attributes := rules.kept(outermost, loops[-1:]), Refusal):
        return attributes
    bodies = {loop.body for loop in loops[:-1]}
    return MergePlan(
        loops=tuple(loops),
        wiring=wiring,
        attributes=attributes,
        builder=builder,
        hoisted=tuple(op for op in hoisting.hoistable if op.parent in bodies),
        beyond_depth=tuple(beyond_depth),
        end=end,
        first_busy_level=busy_level,
        counts=counts,
    )


def row_builder(
    loops: Sequence[Loop], busy_level: int, has_counters: bool = False, rest: Sequence[Bounds] = ()
) -> LoopBuilder | Refusal:
    """Return a builder for the merged loop. `rest` are the parallel dimensions that stay."""
    nest, outermost, is_mixed = [loop.ranges[0] for loop in loops], loops[0], _is_mixed(loops)
    if exceeds_trip_limit(nest, busy_level):
        return Refusal("the merged loop would run 2^63 times or more", kind="limit")
    type, counts = counter_type(nest), [bounds.count for bounds in nest]
    if is_mixed and type != INDEX:
        return Refusal(
            "the loops are of different kinds, and their trip count is not of type index"
        )
    if None in counts and (refusal := why_results_must_stay(outermost.op)):
        return refusal
    # An index stops being a valid affine dimension if it comes from a conditional or an scf loop.
    may_lose_index = is_mixed or busy_level < len(loops) - 1
    context = "affine ops in the band may have to be lowered, but "
    if may_lose_index and (refusal := why_not_lowerable(walk(outermost.op), context)):
        return refusal
    is_affine = None not in counts and all(map(_has_affine_index, nest))
    is_affine = is_affine and not has_counters and not is_mixed
    total = run_time_value(type) if None in counts else _constant_total(counts, busy_level)
    return builder_for(outermost, [Bounds(0, total, 1, type), *rest], affine_indices=is_affine)


def _is_mixed(loops: Sequence[Loop]) -> bool:
    return len({loop.op.name for loop in loops}) > 1


def _constant_total(counts: Sequence[int | None], busy_level: int) -> int:
    running = list(takewhile(bool, counts))
    return prod(filter(None, running)) if len(running) > busy_level else 0


def _has_affine_index(bounds: Bounds) -> bool:
    return bounds.offsets_fit and fits_a_map(IndexExpr.of(bounds.lower))


def _first_busy_level(loops: Sequence[Loop], wiring: Wiring) -> int:
    """Return the level of the first loop that has work to do even if its inner loop is empty."""
    for level, threads in enumerate(wiring.threads):
        beside = (op for op in body_ops(loops[level].body) if op is not loops[level + 1].op)
        if len(threads) < len(wiring.varying[level]) or not all(map(is_effect_free, beside)):
            return level
    return len(loops) - 1


def _why_not_beside(loops: Sequence[Loop], imperfect: bool, barred: str) -> Refusal | None:
    """Return why the ops before or after the last of `loops` prevent merging it, if they do."""
    if imperfect:
        return _why_stack_outlives(*loops[-2:]) or why_bounds_must_wait(loops)
    refusal = why_imperfect(*loops[-2:])
    return refusal and refusal.explained("the nest is imperfect: ", barred)


def _why_stack_outlives(outer: Loop, inner: Loop) -> Refusal | None:
    """Return a refusal if a stack allocation before `inner` may be needed by later iterations.

    A loop frees its stack allocations after each iteration, and an iteration of the merged loop is
    shorter than one of `outer`.
    """
    unscoped = (op for op in ops_ahead(outer, inner) if op.name != "memref.alloca_scope")
    before = dict.fromkeys(nested for op in unscoped for nested in walk(op))
    for op in before:
        uses = (use for result in op.results for use in result.uses)
        if op_name(op) in STACK_ALLOCATIONS and not all(
            use.operation in before and _is_access(use) for use in uses
        ):
            what = f"the {op_name(op)} before {loop_name(inner)}"
            return Refusal(f"{what} may have to outlive its iteration", (op,), kind="side-effect")
    return None


def _is_access(use: Use) -> bool:
    """Return whether `use` only reads or writes the memory, and does not store its address."""
    access, value = access_of(use.operation), use.operation.operands[use.index]
    return access is not None and access.memref is value and access.stored is not value
