"""Interchanges two loops although the outer one has statements before or after the inner one.

The iterations of the inner loop form a *row* for each value of the outer index. The new nest runs
*columns*. If a bound of the inner loop is the outer index plus an offset, the rows end (or start)
on a *diagonal*, and the statements at that end of a row run between two columns:

    for %i = 0 to %n {                 becomes    for %i = 0 to %n { before(%i) }
      before(%i)                                  for %j = 0 to %n {
      for %j = 0 to %i { f(%i, %j) }                after(%j)
      after(%i)                                     for %i = %j + 1 to %n { f(%i, %j) }
    }                                             }

The statements at a fixed end of the rows get a loop of their own. A value that a row needs in more
than one of the new loops, such as an iter_arg, is kept in a temporary array.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint

from ..analysis.columns import Part, builder_for_parts, columns, deepest_inner_loop, row_bounds
from ..analysis.dependence import why_illegal
from ..analysis.dependence.schedules import Level
from ..analysis.dependence.statements import Statement
from ..analysis.invariance import may_be_poison
from ..analysis.memory.effects import effects_of
from ..analysis.moving_bounds import MovingBounds, as_analysed
from ..analysis.poison import defined_if_reached
from ..ir.builder import Emitter
from ..ir.editing import block_like
from ..ir.effects import is_effect_free
from ..ir.expressions import IndexExpr
from ..ir.names import counted
from ..ir.refusal import Refusal
from ..ir.traversal import body_ops, free_values, walk
from ..ir.trip_count import Bounds
from ..lowering.edit import why_results_must_stay
from ..models import Loop, LoopBuilder
from ..models.ranges import Ranges
from .building import close_loop, compute_sums, derived_name, index_for
from .guards import if_runs
from .regrouping import allow_any_order
from .row_storage import RowStorage, row_storage, why_not_storable

Ops = Sequence[Operation]


@dataclass(frozen=True)
class ImperfectNest:
    outer: Loop
    inner: Loop
    builder: LoopBuilder
    parts: Sequence[Part]
    kept: Sequence[SSAValue]
    """The values that each row keeps in memory, as another loop needs them."""
    starts: Ops
    """The statements before the inner loop. The iter_args get their initial values after these."""
    needs_guard: bool
    """Whether a bound of the inner loop may be poison when the outer loop is empty."""

    @staticmethod
    def plan(outer: Loop, noalias: bool) -> "ImperfectNest | Refusal":
        inner = deepest_inner_loop(outer)
        if isinstance(moving := row_bounds(outer, inner), Refusal):
            return moving
        ops, whole = body_ops(outer.body), outer.ranges[0]
        before, after = (
            [x for x in part if not _is_computation(x)]
            for part in (ops[: ops.index(inner.op)], ops[ops.index(inner.op) + 1 :])
        )
        used = [*_used_in_body(inner.op), *(x for op in after for x in free_values(op))]
        kept = [x for x in _with_sources(outer, used) if x.owner in before]
        kept += (slot.iter_arg for slot in inner.slots)
        if refusal := why_not_storable(outer, kept) or why_results_must_stay(outer.op):
            return refusal
        # The statements that run before all columns, on the diagonal, and after all columns.
        start, end = before if before or inner.slots else None, after or None
        first, last = None if moving.lower else start, None if moving.upper else end
        diagonal = start if moving.lower else end if moving.upper else None
        if refusal := _why_illegal(outer, inner, moving, first, last, noalias):
            # If the row uses no result of the statements before it, try those on the diagonal too.
            may_wait = moving.upper and first and not kept
            if not may_wait or _why_illegal(outer, inner, moving, None, None, noalias):
                return refusal
            first, diagonal = None, before + after
        parts = [] if first is None else [Part(whole, first, suffix="before")]
        parts += columns(outer, moving, diagonal)
        parts += [] if last is None else [Part(whole, last, suffix="after")]
        if isinstance(builder := builder_for_parts(outer, inner, parts), Refusal):
            return builder
        defined = {outer.induction_variable, *defined_if_reached(outer)}
        needs_guard = any(may_be_poison(x, defined) for x in moving.bounds.values())
        return ImperfectNest(outer, inner, builder, parts, kept, before, needs_guard)

    @property
    def remark(self) -> str:
        """The text to append to the remark of the pass, if any."""
        return f", with {counted(len(self.kept), 'temporary array')}" if self.kept else ""

    def apply(self, edit: Emitter) -> list[Operation]:
        """Replace the nest, and return the new loops in the order in which they are printed."""
        made: list[Operation] = []

        def emit(here: Emitter) -> Sequence[SSAValue]:
            with row_storage(here, self.outer, self.kept) as storage:
                made.extend(x for part in self.parts for x in self._build(here, part, storage))
            return ()

        allow_any_order(edit, (), updates_in=self.outer.op)
        if self.needs_guard:
            if_runs(edit, self.outer, emit)
        else:
            emit(edit)
        edit.replace(self.outer.op, [])
        return made

    def _build(self, edit: Emitter, part: Part, storage: RowStorage) -> list[Operation]:
        like, old = self.inner if part.rows else self.outer, self.outer.induction_variable
        body, made = Block(arg_types=[old.type]), list[Operation]()
        inside, (index,) = edit.at(InsertPoint.at_end(body)), body.args
        index.name_hint = derived_name(like.induction_variable, part.suffix)
        if part.statements is not None and not part.is_column_first:
            self._emit_statements(inside, part.statements, index, storage)
        if part.rows:
            column = index_for(inside, self.inner, IndexExpr.of(part.shift) + index)
            rows = part.rows.substitute(lambda x: index if x is old else x)
            made.append(self._build_column(inside, rows, column, storage))
        if part.statements is not None and part.is_column_first:
            self._emit_statements(inside, part.statements, index, storage)
        if not self.builder.is_affine:
            compute_sums(edit, part.bounds, Ranges(self.outer.op))
        return [close_loop(edit, self.builder, like, [part.bounds], (), body, ()), *made]

    def _emit_statements(self, edit: Emitter, ops: Ops, row: SSAValue, storage: RowStorage) -> None:
        slots = self.inner.slots if ops is self.starts else ()
        values = self._copy(edit, ops, [slot.init for slot in slots], row, storage)
        for slot in slots:
            storage.store(edit, slot.iter_arg, row, values.get(slot.init, slot.init))
        for value in (x for x in self.kept if x.owner in ops):
            storage.store(edit, value, row, values[value])

    def _build_column(
        self, edit: Emitter, rows: Bounds, column: SSAValue, storage: RowStorage
    ) -> Operation:
        inner, old = self.inner, self.outer.induction_variable
        body = block_like([old])
        inside, (row,) = edit.at(InsertPoint.at_end(body)), body.args
        values = self._copy(inside, (), _used_in_body(inner.op), row, storage)
        values[inner.induction_variable] = column
        values.update({x.iter_arg: storage.load(inside, x.iter_arg, row) for x in inner.slots})
        for op in body_ops(inner.body):
            inside.copy(op, values)
        for slot in inner.slots:
            storage.store(inside, slot.iter_arg, row, values.get(slot.yielded, slot.yielded))
        return close_loop(edit, self.builder, self.outer, [rows], (), body, ())

    def _copy(
        self, edit: Emitter, ops: Ops, used: Iterable[SSAValue], row: SSAValue, storage: RowStorage
    ) -> dict[SSAValue, SSAValue]:
        """Copy `ops` of the outer body, and compute or load what they and `used` need."""
        needed = _with_sources(self.outer, [*used, *(x for op in ops for x in free_values(op))])
        homes = {slot.result: slot.iter_arg for slot in self.inner.slots}
        values: dict[SSAValue, SSAValue] = {self.outer.induction_variable: row}
        for op in body_ops(self.outer.body):
            results = [x for x in op.results if x in needed]
            if op in ops or (results and _is_computation(op)):
                edit.copy(op, values)
            else:
                values.update({x: storage.load(edit, homes.get(x, x), row) for x in results})
        return values


def _is_computation(op: Operation) -> bool:
    return not op.regions and is_effect_free(op) and not any(effects_of(op))


def _used_in_body(loop: Operation) -> list[SSAValue]:
    return [x for op in loop.regions[0].block.ops for x in free_values(op)]


def _with_sources(outer: Loop, values: Iterable[SSAValue]) -> dict[SSAValue, None]:
    """Return those of `values` that the outer body defines, and its values that they come from."""
    found, pending = dict[SSAValue, None](), list(values)
    while pending:
        op = (value := pending.pop()).owner
        if isinstance(op, Operation) and op.parent is outer.body and value not in found:
            found[value] = None
            pending += op.operands if _is_computation(op) else ()
    return found


def _why_illegal(
    outer: Loop,
    inner: Loop,
    moving: MovingBounds,
    first: Ops | None,
    last: Ops | None,
    noalias: bool,
) -> Refusal | None:
    times = {0: first or (), 2: last or ()}
    apart = {x: [Level(time)] for time, ops in times.items() for op in ops for x in walk(op)}
    diagonal = as_analysed(moving.lower or moving.upper or IndexExpr.of(0), inner.op, outer.op)

    def schedule(statement: Statement) -> list[Level]:
        if inner.op.is_ancestor(statement.effect.op):
            return [Level(1), Level(inner.induction_variable), Level(1)]
        return apart.get(statement.effect.op) or [Level(1), Level(diagonal), Level(0)]

    return why_illegal([outer.op], schedule, noalias)
