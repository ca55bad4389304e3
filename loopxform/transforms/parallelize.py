"""Makes a loop parallel if its iterations are independent. See `docs/passes/parallelize.md`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from xdsl.dialects import arith
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint

from ..analysis.carried_values import Invariants
from ..analysis.dependence import why_illegal
from ..analysis.dependence.schedules import Level
from ..analysis.parallel_nesting import parallel_depth_around, parallel_depth_in
from ..analysis.reductions import Accumulation, accumulation_of, reduction_by
from ..ir.builder import Emitter
from ..ir.editing import inherit_attributes
from ..ir.expressions import Index
from ..ir.integers import INDEX, INDEX_WIDTH, constant_of, width_of
from ..ir.names import counted
from ..ir.refusal import Refusal
from ..ir.traversal import walk
from ..lowering.affine import why_not_lowerable
from ..models import Loop, Slot
from ..models.parallel import build_affine_parallel, build_scf_parallel
from ..models.registry import as_loop, builder_of
from ..rewriting.building import attributes_of, move_body, why_body_must_stay
from ..rewriting.cutting import why_not_cuttable
from ..rewriting.regrouping import allow_any_order, identity_for
from ..rewriting.transform import Request
from .reordering import Reordering


@dataclass(frozen=True)
class Plan:
    loop: Loop
    accumulations: Mapping[Slot, Accumulation]
    """The loop-carried values that are reductions. All the others are loop-invariant."""
    is_affine: bool


@dataclass(frozen=True, kw_only=True)
class Parallelize(Reordering[Plan]):
    verb = "parallelized"
    skips_fallbacks = True

    noalias: bool = False
    """Assume that memref arguments do not overlap."""
    max_nested: int | None = None
    """The most parallel loops that may be nested in each other, counting those already there."""

    def plan(self, loop: Loop, request: Request) -> Plan | Refusal:
        if loop.is_parallel:
            return Refusal("it is already parallel", is_obvious=True)
        if self.max_nested and (refusal := _why_too_deep(loop, self.max_nested)):
            return refusal
        if refusal := why_not_cuttable(loop) or why_body_must_stay(loop, 0):
            return refusal
        (bounds,), invariants = loop.ranges, Invariants([loop])
        if width_of(bounds.type) + bounds.unsigned > INDEX_WIDTH:
            return Refusal("its induction variable may not fit the signed index of a parallel loop")
        accumulations: dict[Slot, Accumulation] = {}
        for slot in (slot for slot in loop.slots if slot not in invariants):
            if isinstance(found := accumulation_of(slot), Refusal):
                return found
            accumulations[slot] = found
        was_affine = (builder := builder_of(loop.op)) is not None and builder.is_affine
        is_affine = (
            was_affine
            and not accumulations
            and bool(builder and builder.can_express(loop, [bounds]))
        )
        context = "it would be an scf.parallel, but "
        if was_affine and not is_affine and (refusal := why_not_lowerable(walk(loop.op), context)):
            return refusal
        levels = [Level(loop.induction_variable, is_parallel=True)]
        refusal = why_illegal([loop.op], lambda _: levels, self.noalias)
        return refusal or Plan(loop, accumulations, is_affine)

    def rewrite(self, plan: Plan, edit: Emitter) -> Sequence[Operation]:
        loop, (bounds,), invariants = plan.loop, plan.loop.ranges, Invariants([plan.loop])
        allow_any_order(edit, plan.accumulations.values())
        body = Block(arg_types=[INDEX])
        body.args[0].name_hint = loop.induction_variable.name_hint
        inside = edit.at(InsertPoint.at_end(body))
        index = inside.value(inside.ints(bounds.type).convert(body.args[0], INDEX), bounds.type)
        starts = [
            identity_for(edit, found.combiner) if (found := plan.accumulations.get(x)) else x.init
            for x in loop.slots
        ]
        yielded = dict(zip(loop.slots, move_body(inside, loop, [index, *starts]), strict=True))
        if plan.is_affine:
            new = build_affine_parallel(edit, loop.op, bounds, body)
        else:
            ends = [_as_index(edit, loop, x) for x in (bounds.lower, bounds.upper, bounds.step)]
            reductions = [(x.init, yielded[x], y.combiner) for x, y in plan.accumulations.items()]
            new = build_scf_parallel(edit, [ends], body, reductions)
        inherit_attributes(new, attributes_of(loop))
        results = dict(zip(plan.accumulations, new.results, strict=True))
        for slot, start in zip(loop.slots, starts, strict=True):
            if slot in plan.accumulations:
                _skip_identity(edit, plan.accumulations[slot].ops[0], start)
        edit.replace(loop.op, [results.get(x) or invariants.resolve(x.init) for x in loop.slots])
        return [new]


def _why_too_deep(loop: Loop, most: int) -> Refusal | None:
    around, inside = parallel_depth_around(loop.op), parallel_depth_in(loop.op)
    if around + inside < most:
        return None
    sides = (("is inside", around), ("contains a nest of" if inside > 1 else "contains", inside))
    found = " and ".join(f"{verb} {counted(n, 'parallel loop')}" for verb, n in sides if n)
    return Refusal(f"it {found}, and max-nested={most}", kind="limit")


def _as_index(edit: Emitter, loop: Loop, end: Index) -> SSAValue:
    (bounds,) = loop.ranges
    value = edit.ints(bounds.type).evaluate(end)
    if bounds.unsigned or bounds.type == INDEX:
        return edit.value(edit.ints().convert(value, bounds.type))
    if (number := constant_of(value)) is not None:
        return edit.value(number)
    return edit.compute(arith.IndexCastOp, [edit.value(value, bounds.type)], INDEX)


def _skip_identity(edit: Emitter, op: Operation, identity: SSAValue) -> None:
    """Replace `op(identity, x)` by `x`."""
    others = [operand for operand in op.operands if operand is not identity]
    if len(others) == 1 and reduction_by(op):
        edit.replace(op, others)


def parallelize(
    loop: Loop | Operation, *, noalias: bool = False, max_nested: int | None = None
) -> Loop:
    """Turn a sequential loop whose iterations are independent into a parallel loop.

    Each loop-carried value must be invariant or a reduction. An `affine.for` without reductions
    becomes an `affine.parallel`, and other loops become an `scf.parallel`:

        affine.for %i = 0 to %n {    becomes    affine.parallel (%i) = (0) to (%n) {
          %B[%i] = %A[%i]                         %B[%i] = %A[%i]
        }                                       }

    Args:
        loop: The loop to parallelize. The loops inside it are not changed.
        noalias: Assume that memref arguments do not overlap.
        max_nested: Decline if more than this many parallel loops would be nested in each other.

    Returns:
        The parallel loop.

    Raises:
        Refused: The loop may carry a dependence, or cannot be made parallel for another reason.
        ValueError: `max_nested` is not a positive integer.
        LoopIsGone: An earlier transform has replaced `loop`.
    """
    return as_loop(Parallelize(noalias=noalias, max_nested=max_nested)(loop)[0])
