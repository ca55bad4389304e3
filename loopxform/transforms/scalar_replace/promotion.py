"""Turns a cell that every trip loads and stores into a slot.

for %k = 0 to %n {                  becomes    if 0 < %n {
  store (load %C[%i]) + %k, %C[%i]               %sum = for %k = 0 to %n (%s = load %C[%i]) {
}                                                  yield %s + %k
                                                 }
                                                 store %sum, %C[%i]
                                               }
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint

from ...analysis.aliasing import Aliasing, Touches
from ...analysis.effects import Touch, touches_of
from ...analysis.forms import builder_for
from ...analysis.invariance import invariant_ops
from ...analysis.trips import places_in, why_trips_are_unknown
from ...ir.builder import Emitter
from ...ir.editing import move_ops, replace_values
from ...ir.names import counted, op_name
from ...ir.refusal import Refusal
from ...ir.traversal import ops_from
from ...lowering.edit import why_results_must_stay
from ...models import Loop
from ..building import rebuild
from ..guards import put_under, runs_test
from ..transform import as_loop


@dataclass(frozen=True)
class _Cell:
    load: Operation
    store: Operation
    stored_position: int
    computation: Sequence[Operation]
    """The ops in the loop that give the subscripts."""
    is_variable: bool
    """A private scalar on the stack: it is always there, and nobody sees it touched."""


class Promotion:
    """A plan. Forwarding has gone first, so a cell that qualifies has one load and one store."""

    def __init__(self, loop: Loop, aliasing: Aliasing) -> None:
        self._loop, self._aliasing = loop, aliasing
        self._cells: list[_Cell] = []
        self.obstacles: list[Refusal] = []
        self._touches = list(touches_of(loop.op))
        direct = [x for x in self._touches if x.access and x.op.parent is loop.body]
        loads = [x for x in direct if not x.is_write]
        loads = [x for x in loads if invariant_ops(x.op.operands, loop.op) is not None]
        stores = {aliasing.cells(x): x for x in direct if x.is_write} if loads else {}
        self._order = {touch: position for position, touch in enumerate(direct)}
        for load in loads:
            if store := stores.get(aliasing.cells(load)):
                cell = self._cell(load, store)
                if isinstance(cell, Refusal):
                    before = f"the cell of {load} stays in memory, as "
                    self.obstacles.append(cell.explained(before, ops=(load.op, *cell.ops)))
                elif cell:
                    self._cells.append(cell)

    def __bool__(self) -> bool:
        return bool(self._cells)

    def __str__(self) -> str:
        return f"made a slot of {counted(len(self._cells), 'cell')}"

    @cached_property
    def _all(self) -> Touches:
        return Touches(self._touches, self._aliasing)

    @cached_property
    def _waits(self) -> dict[Operation, Operation | None]:
        return {place.op: place.after for place in places_in(self._loop.op)}

    @cached_property
    def _why_no_slot(self) -> Refusal | None:
        builder = builder_for(self._loop, self._loop.ranges)
        if isinstance(builder, Refusal):
            return builder
        reason = why_results_must_stay(self._loop.op)
        return Refusal(reason) if reason else why_trips_are_unknown(self._loop.op)

    def _cell(self, load: Touch, store: Touch) -> _Cell | Refusal | None:
        assert load.memref is not None
        assert store.access is not None
        for other, note in self._all.overlapping(load):
            if other is not store:
                return Refusal(f"{other} may touch it too{note}", (other.op,), kind="dependence")
        positions = [k for k, x in enumerate(store.op.operands) if x is store.access.stored]
        others = [x for k, x in enumerate(store.op.operands) if k != positions[0]]
        computation = invariant_ops([*load.op.operands, *others], self._loop.op)
        if computation is None:
            return Refusal(
                f"the address of {store} cannot be computed before the loop", (store.op,)
            )
        if len(positions) > 1 or self._order[store] < self._order[load]:
            return None
        # Memory that others can see has to be up to date if the program ends in the loop.
        is_private = self._aliasing.buffer(load.memref).is_private
        last = load.op if is_private else self._loop.body.last_op
        if last and (stop := self._waits[last]):
            return Refusal(f"{op_name(stop)} may not return", (stop,))
        home = self._aliasing.buffer(load.memref).value
        is_on_stack = isinstance(home.owner, Operation) and op_name(home.owner) == "memref.alloca"
        is_variable = (
            is_private and is_on_stack and home is load.memref and not store.access.subscripts
        )
        return self._why_no_slot or _Cell(load.op, store.op, positions[0], computation, is_variable)

    def apply(self, edit: Emitter) -> Operation:
        old, rewriter = self._loop, edit.rewriter
        move_ops(rewriter, dict.fromkeys(x for c in self._cells for x in c.computation), edit.point)
        test = None if all(x.is_variable for x in self._cells) else runs_test(edit, old)
        loads, stores = [x.load for x in self._cells], [x.store for x in self._cells]
        iter_args: dict[SSAValue, SSAValue] = {
            load.results[0]: old.body.insert_arg(load.results[0].type, len(old.body.args))
            for load in loads
        }
        replace_values(rewriter, iter_args)
        move_ops(rewriter, loads, edit.point)
        more = [(x.load.results[0], x.store.operands[x.stored_position]) for x in self._cells]
        new = rebuild(edit, as_loop(old.op), old.ranges, more)
        for cell, result in zip(self._cells, new.results[len(old.slots) :], strict=True):
            cell.store.operands[cell.stored_position] = result
        move_ops(rewriter, stores, InsertPoint.after(new))
        if test:
            results = new.results[: len(old.slots)]
            put_under(edit, test, ops_from(loads[0], stores[-1]), results, lambda _: old.inits)
        return new
