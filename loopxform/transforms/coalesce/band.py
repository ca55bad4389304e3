"""Decides how much of a nest can become one loop. Nothing here changes the IR."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from math import prod

from xdsl.ir import Operation, Use

from ...analysis.forms import builder_for, own_builder
from ...analysis.invariance import Hoisting
from ...analysis.nests import nest_of, ops_ahead, why_bounds_must_wait, why_imperfect, why_nest_ends
from ...analysis.refusals import Refusal, loop_name
from ...analysis.slots import Invariants, Wiring
from ...ir.affine_maps import fits_a_map
from ...ir.editing import body_ops
from ...ir.effects import is_effect_free
from ...ir.expressions import IndexExpr
from ...ir.iteration_space import counter_type, exceeds_trip_limit
from ...ir.names import op_name
from ...ir.trip_count import Bounds
from ...lowering.affine import why_not_lowerable
from ...lowering.edit import why_results_must_stay
from ...models import Loop, LoopBuilder
from ...models.loop_builder import run_time_value
from ...models.registry import access_of
from ..building import hints_of
from ..transform import Request

_STACK_ALLOCATIONS = ("memref.alloca", "llvm.alloca")


@dataclass(frozen=True)
class Band:
    """Two or more loops that can be merged, outermost first."""

    loops: tuple[Loop, ...]
    wiring: Wiring
    hoisted: tuple[Operation, ...]
    """Ops between the loops that can run once, ahead of the band, in this order."""
    beyond_depth: tuple[Loop, ...]
    """The loops that only the `depth` option keeps out."""
    end: Refusal | None
    """Why the band goes no deeper, if there is a deeper loop."""
    builder: LoopBuilder
    first_busy_level: int
    """The outermost loop that does something even if the loops in it are empty."""
    counts: bool
    """Whether the indices are to be kept as counters."""


@dataclass(frozen=True)
class BandFinder:
    depth: int | None
    imperfect: bool
    counts: bool
    request: Request

    def find(self, outermost: Loop) -> Band | Refusal:
        """The band that starts at `outermost`."""
        nest = list(nest_of(outermost))
        if refusal := self._why_no_band(nest):
            return refusal
        # A hint may promise what a new dependence between trips would make false.
        hint = next(iter(hints_of(outermost, self.request.tag)), None)
        if hint and self.counts:
            return Refusal(f"indices=count adds dependences that attribute {hint!r} may forbid")
        imperfect = self.imperfect and not hint
        barred = f" (imperfect=true does not apply with attribute {hint!r})"
        barred = barred if self.imperfect else ""

        invariants = Invariants(nest)
        nest = [invariants.resolved(loop) for loop in nest]
        hoisting = Hoisting(invariants)
        loops, end = nest[:1], _why_bad_step(nest[0])
        while end is None and len(loops) < len(nest):
            outer, inner = loops[-1], nest[len(loops)]
            hoisting.enter(outer, inner)
            end = self._why_unlike(outer, inner) or hoisting.why_bounds_stay(inner)
            end = end or _why_bad_step(inner) or _why_not_beside([*loops, inner], imperfect, barred)
            if self.depth == 1 or inner.op in self.request.settled:
                end = Refusal(f"depth={self.depth}")
            if end is None:
                loops.append(inner)
        if len(loops) == 1:
            assert end is not None
            return end
        loops, beyond_depth = loops[: self.depth], loops[self.depth or len(loops) :]
        end = Refusal(f"depth={self.depth}") if beyond_depth else end or why_nest_ends(nest[-1])

        wiring = Wiring(loops, invariants)
        if not imperfect and (reason := wiring.left_over()):
            at_fault = tuple(loop.op for loop in loops if loop.slots)
            return Refusal(f"the nest carries a value: {reason}{barred}", at_fault)
        busy_level = _first_busy_level(loops, wiring) if imperfect else len(loops) - 1
        if isinstance(builder := self._builder(loops, busy_level), Refusal):
            return builder
        bodies = {loop.body for loop in loops[:-1]}
        return Band(
            loops=tuple(loops),
            wiring=wiring,
            hoisted=tuple(op for op in hoisting.hoistable if op.parent in bodies),
            beyond_depth=tuple(beyond_depth),
            end=end,
            builder=builder,
            first_busy_level=busy_level,
            counts=self.counts,
        )

    def _why_no_band(self, nest: Sequence[Loop]) -> Refusal | None:
        outermost = nest[0]
        if len(nest) == len(outermost.induction_variables) == 1:
            return why_nest_ends(outermost) or Refusal("it holds no loop", is_obvious=True)
        if outermost.is_parallel:
            return Refusal("it is parallel, and only sequential loops are merged")
        builder = own_builder(outermost)
        return builder if isinstance(builder, Refusal) else None

    def _why_unlike(self, outer: Loop, inner: Loop) -> Refusal | None:
        name, tag = loop_name(inner), self.request.tag
        if inner.op.name != outer.op.name:
            return Refusal(f"{name} is an {inner.op.name} in an {outer.op.name}", (inner.op,))
        if not inner.ranges:
            return Refusal(f"the model of {inner.op.name} gives {name} no bounds", (inner.op,))
        outers, inners = ({**loop.op.attributes, tag: None} for loop in (outer, inner))
        if outers != inners:
            odd = next(key for key in outers | inners if outers.get(key) != inners.get(key))
            reason = f"{name} has other attributes than {loop_name(outer)}"
            return Refusal(f"{reason}; if {odd!r} only marks a loop, give it as tag", (inner.op,))
        return None

    def _builder(self, loops: Sequence[Loop], busy_level: int) -> LoopBuilder | Refusal:
        nest, outermost = [loop.ranges[0] for loop in loops], loops[0]
        if exceeds_trip_limit(nest, busy_level):
            return Refusal("the merged loop would run 2^63 times or more")
        type, counts = counter_type(nest), [bounds.count for bounds in nest]
        if None in counts and (reason := why_results_must_stay(outermost.op)):
            return Refusal(reason)
        # An affine op may lose its index to a guard.
        if busy_level < len(loops) - 1 and (reason := why_not_lowerable(outermost.op.walk())):
            return Refusal(f"affine ops in the band may have to be lowered, but {reason}")
        is_affine = None not in counts and not self.counts and all(map(_has_affine_index, nest))
        total = run_time_value(type) if None in counts else _constant_total(counts, busy_level)
        return builder_for(outermost, [Bounds(0, total, 1, type)], affine_indices=is_affine)


def _constant_total(counts: Sequence[int | None], busy_level: int) -> int:
    running = list(takewhile(bool, counts))
    return prod(filter(None, running)) if len(running) > busy_level else 0


def _has_affine_index(bounds: Bounds) -> bool:
    return bounds.offsets_fit and fits_a_map(IndexExpr.of(bounds.lower))


def _first_busy_level(loops: Sequence[Loop], wiring: Wiring) -> int:
    for level, threads in enumerate(wiring.threads):
        beside = (op for op in body_ops(loops[level].body) if op is not loops[level + 1].op)
        if len(threads) < len(wiring.varying[level]) or not all(map(is_effect_free, beside)):
            return level
    return len(loops) - 1


def _why_bad_step(loop: Loop) -> Refusal | None:
    if loop.ranges[0].has_bad_step:
        return Refusal(f"the step of {loop_name(loop)} is not positive", (loop.op,))
    return None


def _why_not_beside(loops: Sequence[Loop], imperfect: bool, barred: str) -> Refusal | None:
    """Why the ops beside the last loop keep it out of the band."""
    if imperfect:
        return _why_stack_outlives(*loops[-2:]) or why_bounds_must_wait(loops)
    refusal = why_imperfect(*loops[-2:])
    return refusal and refusal.explained("the nest is imperfect: ", barred)


def _why_stack_outlives(outer: Loop, inner: Loop) -> Refusal | None:
    """A loop frees its stack allocations after each trip, and merged trips are shorter."""
    unscoped = (op for op in ops_ahead(outer, inner) if op.name != "memref.alloca_scope")
    before = dict.fromkeys(nested for op in unscoped for nested in op.walk())
    for op in before:
        uses = (use for result in op.results for use in result.uses)
        if op_name(op) in _STACK_ALLOCATIONS and not all(
            use.operation in before and _is_access(use) for use in uses
        ):
            what = f"the {op_name(op)} ahead of {loop_name(inner)}"
            return Refusal(f"{what} may have to outlive its iteration", (op,))
    return None


def _is_access(use: Use) -> bool:
    """Whether the memory is read or written here, and its address goes nowhere."""
    access, value = access_of(use.operation), use.operation.operands[use.index]
    return access is not None and access.memref is value and access.stored is not value
