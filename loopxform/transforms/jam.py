"""Unrolls an outer loop and fuses ("jams") the copies of its inner loops.

A loop body is treated as a sequence of *stages*. A stage is either an inner loop that is jammed, or
a run of other ops. All copies of one stage execute before any copy of the next. See
`docs/passes/unroll-and-jam.md`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, islice

from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint

from ..analysis.builder_choice import builder_for
from ..analysis.dependence import why_order_is_fixed
from ..analysis.dependence.conflicts import Conflicts
from ..analysis.dependence.schedules import Level
from ..analysis.dependence.statements import Statement
from ..analysis.invariance import is_harmless
from ..analysis.memory.aliasing import Aliasing, decide
from ..analysis.reductions import Accumulation, accumulation_of
from ..ir.builder import Emitter
from ..ir.editing import block_like
from ..ir.refusal import Refusal
from ..ir.traversal import body_ops, is_defined_in, walk
from ..models import Loop, LoopBuilder, Slot, loop_of
from ..models.registry import as_loop, builder_of, is_loop
from ..rewriting.building import close_loop
from ..rewriting.cutting import Cut, cut_whole_groups, why_not_cuttable
from ..rewriting.factors import WithFactor
from ..rewriting.regrouping import allow_any_order, combine, identity_for
from ..rewriting.transform import Request
from .reordering import Reordering
from .unroll import MOST_OPS, index_after

Values = dict[SSAValue, SSAValue]


class Stages:
    def __init__(self, outer: Loop) -> None:
        self.jammed: dict[Operation, tuple[Loop, LoopBuilder]] = {}
        self.shared: set[Operation] = set()
        """The ops that compute the same value in all copies, and so are emitted only once."""
        self.times: dict[Operation, tuple[int, ...]] = {}
        """For each op, the numbers of the stages that contain it, outermost first."""
        self._outer, self._indices = outer, set[SSAValue]()
        self._read(outer, ())

    def _is_uniform(self, value: SSAValue) -> bool:
        is_outside = not is_defined_in(value, self._outer.op)
        return is_outside or value in self._indices or value.owner in self.shared

    def _read(self, loop: Loop, time: tuple[int, ...]) -> None:
        for op in body_ops(loop.body):
            inner, builder = loop_of(op), builder_of(op)
            if is_harmless(op) and all(map(self._is_uniform, op.operands)):
                self.shared.add(op)
            elif inner and builder and not inner.is_parallel:
                is_uniform = all(map(self._is_uniform, inner.ranges[0].values()))
                if is_uniform and builder_for(inner, inner.ranges) is builder:
                    self.jammed[op] = inner, builder
                    self._indices.add(inner.induction_variable)
        for number, stage in enumerate(self.of(loop.body)):
            self.times.update((x, (*time, number)) for op in stage for x in walk(op))
            if stage[0] in self.jammed:
                self._read(self.jammed[stage[0]][0], (*time, number))

    def of(self, body: Block) -> list[list[Operation]]:
        runs = groupby(body_ops(body), key=lambda op: op if op in self.jammed else None)
        return [list(ops) for _, ops in runs]

    def passes_in_order(self, slot: Slot) -> bool:
        """Return whether each copy can get the value of `slot` from the previous copy.

        The value must be updated outside the jammed loops, and must not be used in an earlier
        stage.
        """
        end = self._outer.body.last_op
        users = [use.operation for use in slot.iter_arg.uses]
        owner = slot.yielded.owner
        if slot.yielded is slot.iter_arg:
            return True
        if not isinstance(owner, Operation) or owner.parent is not self._outer.body or end in users:
            return False
        return owner not in self.jammed and all(
            self.times[x][0] >= self.times[owner][0] for x in users
        )


@dataclass(frozen=True)
class Plan:
    cut: Cut
    stages: Stages
    accumulations: Mapping[Slot, Accumulation]
    """The reductions for which each copy has its own accumulator. These are combined at the end."""


@dataclass(frozen=True, kw_only=True)
class UnrollAndJam(Reordering[Plan], WithFactor[Plan]):
    verb = "jammed"
    skips_fallbacks = True
    skips_copies = True

    factor: int = 4
    """How many iterations of the outer loop become one iteration."""
    noalias: bool = False
    """Assume that memref arguments do not overlap."""

    def plan(self, loop: Loop, request: Request) -> Plan | Refusal:
        if not any(map(is_loop, loop.body.ops)):
            return Refusal("it has no inner loop; use unroll instead", is_obvious=True)
        if refusal := why_not_cuttable(loop):
            return refusal
        if self.factor == 1 or loop.ranges[0].max_count < self.factor:
            reason = f"it has fewer than {max(self.factor, 2)} iterations"
            return Refusal(reason, is_obvious=self.factor == 1)
        if sum(1 for _ in islice(walk(loop.op), MOST_OPS)) * (self.factor + 1) > MOST_OPS:
            return Refusal(f"the result would have more than {MOST_OPS:,} ops", kind="limit")
        if not (stages := Stages(loop)).jammed:
            return Refusal("each inner loop is parallel, or has bounds that vary with this loop")
        accumulations: dict[Slot, Accumulation] = {}
        for slot in (slot for slot in loop.slots if not stages.passes_in_order(slot)):
            if isinstance(found := accumulation_of(slot), Refusal):
                return found
            accumulations[slot] = found
        if isinstance(cut := cut_whole_groups(loop, self.factor), Refusal):
            return cut
        return self._why_illegal(loop, stages) or Plan(cut, stages, accumulations)

    def _why_illegal(self, loop: Loop, stages: Stages) -> Refusal | None:
        index, step = loop.induction_variable, loop.ranges[0].constant_step

        def jammed(statement: Statement) -> list[Level]:
            """Order by group of copies, then by stage, inner index, stage, and so on."""
            *outer, last = stages.times[statement.effect.op]
            inner = (x for pair in zip(outer, statement.indices[1:], strict=False) for x in pair)
            return [Level(index, block=step and step * self.factor), *map(Level, (*inner, last))]

        def attempt(aliasing: Aliasing) -> Refusal | None:
            conflicts = Conflicts([loop.op], aliasing)
            # A loop that carries no dependence is legal to jam, and that is quicker to find out.
            is_carried = conflicts.why_illegal(lambda _: [Level(index, is_parallel=True)])
            return is_carried and conflicts.why_illegal(jammed, regroups=True)

        return why_order_is_fixed([loop.op]) or decide(loop.op, self.noalias, attempt)

    def describe(self, plan: Plan) -> str:
        remainder = ", with a remainder" if plan.cut.tail else ""
        return f"unrolled by {self.factor} and jammed{remainder}{plan.cut.remark}"

    def rewrite(self, plan: Plan, edit: Emitter) -> Sequence[Operation]:
        allow_any_order(edit, plan.accumulations.values(), updates_in=plan.cut.loop.op)

        def group(inside: Emitter, loop: Loop, arguments: Sequence[SSAValue]) -> Sequence[SSAValue]:
            first, *carried = arguments
            copies: list[Values] = []
            for copy in range(self.factor):
                copies.append(
                    {loop.induction_variable: index_after(inside, edit, loop, first, copy)}
                )
                for slot, value in zip(loop.slots, carried, strict=True):
                    if copy and slot in plan.accumulations:
                        value = identity_for(inside, plan.accumulations[slot].combiner)
                    copies[-1][slot.iter_arg] = value
            in_order = [slot for slot in loop.slots if slot not in plan.accumulations]
            _jam(inside, plan.stages, loop.body, copies, in_order)
            yielded: list[SSAValue] = []
            for slot in loop.slots:
                *others, total = (values[slot.yielded] for values in copies)
                for part in others if slot in plan.accumulations else ():
                    total = combine(inside, plan.accumulations[slot].combiner, part, total)
                yielded.append(total)
            return yielded

        return plan.cut.apply(edit, group)

    def settles(self, plan: Plan, made: Sequence[Operation]) -> Iterable[Operation]:
        return (op for loop in made for op in walk(loop) if op.regions)


def _jam(
    edit: Emitter,
    stages: Stages,
    body: Block,
    copies: Sequence[Values],
    in_order: Sequence[Slot] = (),
) -> None:
    for stage in stages.of(body):
        if stage[0] in stages.jammed:
            _jam_loop(edit, stages, *stages.jammed[stage[0]], copies)
            continue
        for copy, values in enumerate(copies):
            for slot in in_order if copy else ():
                values[slot.iter_arg] = copies[copy - 1].get(slot.yielded, values[slot.iter_arg])
            for op in stage:
                if copy and op in stages.shared:
                    values.update((result, copies[0][result]) for result in op.results)
                else:
                    edit.copy(op, values)


def _jam_loop(
    edit: Emitter, stages: Stages, loop: Loop, builder: LoopBuilder, copies: Sequence[Values]
) -> None:
    carried = [(values, slot) for values in copies for slot in loop.slots]
    body = block_like([loop.induction_variable, *(slot.iter_arg for _, slot in carried)])
    inits = [values.get(slot.init, slot.init) for values, slot in carried]
    for values in copies:
        values[loop.induction_variable] = body.args[0]
    for (values, slot), iter_arg in zip(carried, body.args[1:], strict=True):
        values[slot.iter_arg] = iter_arg
    _jam(edit.at(InsertPoint.at_end(body)), stages, loop.body, copies)
    ranges = [loop.ranges[0].substitute(lambda value: copies[0].get(value, value))]
    yielded = [values.get(slot.yielded, slot.yielded) for values, slot in carried]
    new = close_loop(edit, builder, loop, ranges, inits, body, yielded)
    edit.copies.append((loop.op, new))
    for (values, slot), result in zip(carried, new.results, strict=True):
        values[slot.result] = result


def unroll_and_jam(
    loop: Loop | Operation,
    *,
    factor: int = 4,
    noalias: bool = False,
    factor_from: str | None = None,
) -> list[Loop]:
    """Unroll an outer loop, and fuse ("jam") the copies of its inner loops.

    With a factor of 2:

        for %i {                  becomes    for %i step 2 {
          a(%i)                                a(%i); a(%i + 1)
          for %j { b(%i, %j) }                 for %j { b(%i, %j); b(%i + 1, %j) }
        }                                    }

    Args:
        loop: The outer loop. The nest need not be perfect.
        factor: How many iterations of the outer loop become one iteration.
        noalias: Assume that memref arguments do not overlap.
        factor_from: The name of an attribute of the loop that holds the factor, instead of
            `factor`. A loop without it is declined, and the new loops do not have it.

    Returns:
        The unrolled loop, followed by the remainder loop if there is one.

    Raises:
        Refused: A dependence would be reversed, or there is another obstacle.
        ValueError: The factor is not a positive integer.
        LoopIsGone: An earlier transform has replaced `loop`.
    """
    jam = UnrollAndJam(factor=factor, noalias=noalias, factor_from=factor_from)
    return list(map(as_loop, jam(loop)))
