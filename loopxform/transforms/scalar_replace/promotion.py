"""Turns an element that every iteration loads and then stores into an iter_arg.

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

from ...analysis.builder_choice import builder_for
from ...analysis.invariance import invariant_ops
from ...analysis.loop_entry import places_in, why_entry_is_unknown
from ...analysis.memory.aliasing import Aliasing, EffectsByBuffer
from ...analysis.memory.effects import Effect
from ...ir.builder import Emitter
from ...ir.editing import move_ops, replace_values
from ...ir.names import counted, op_name
from ...ir.refusal import Refusal
from ...ir.traversal import ops_from, ops_in
from ...lowering.edit import why_results_must_stay
from ...models import Loop
from ...models.registry import as_loop
from ...rewriting.building import rebuild
from ...rewriting.guards import put_under, runs_test


@dataclass(frozen=True)
class _Element:
    load: Operation
    store: Operation
    stored_position: int
    computation: Sequence[Operation]
    """The ops in the loop that compute the subscripts."""
    is_variable: bool
    """Whether it is a scalar alloca that does not escape, which is safe to access without a guard.
    """


class Promotion:
    """A plan to promote elements. Forwarding runs first, so each has one load and one store."""

    def __init__(self, loop: Loop, aliasing: Aliasing) -> None:
        self._loop, self._aliasing = loop, aliasing
        self._elements: list[_Element] = []
        self.obstacles: list[Refusal] = []
        ops = (op for op in ops_in(loop.body) if not op.regions)
        direct = [x for op in ops for x in aliasing.effects_of(op) if x.access]
        loads = [x for x in direct if not x.is_write]
        loads = [x for x in loads if invariant_ops(x.op.operands, loop.op) is not None]
        stores = {aliasing.elements(x): x for x in direct if x.is_write} if loads else {}
        self._order = {effect: position for position, effect in enumerate(direct)}
        for load in loads:
            if store := stores.get(aliasing.elements(load)):
                element = self._element(load, store)
                if isinstance(element, Refusal):
                    before = f"{load} must stay in the loop, because "
                    self.obstacles.append(element.explained(before, ops=(load.op, *element.ops)))
                elif element:
                    self._elements.append(element)

    def __bool__(self) -> bool:
        return bool(self._elements)

    def __str__(self) -> str:
        return f"promoted {counted(len(self._elements), 'element')} to iter_args"

    @cached_property
    def _all(self) -> EffectsByBuffer:
        return EffectsByBuffer(self._aliasing.effects_of(self._loop.op), self._aliasing)

    @cached_property
    def _waits(self) -> dict[Operation, Operation | None]:
        return {place.op: place.after for place in places_in(self._loop.op)}

    @cached_property
    def _why_no_iter_arg(self) -> Refusal | None:
        builder = builder_for(self._loop, self._loop.ranges)
        if isinstance(builder, Refusal):
            return builder
        return why_results_must_stay(self._loop.op) or why_entry_is_unknown(self._loop.op)

    def _element(self, load: Effect, store: Effect) -> _Element | Refusal | None:
        assert load.memref is not None
        assert store.access is not None
        for other, note in self._all.overlapping(load):
            if other is not store:
                reason = f"{other} may access the same element{note}"
                return Refusal(reason, (other.op,), kind="dependence")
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
            return Refusal(f"{op_name(stop)} may not return", (stop,), kind="side-effect")
        home = self._aliasing.buffer(load.memref).value
        is_on_stack = isinstance(home.owner, Operation) and op_name(home.owner) == "memref.alloca"
        is_variable = (
            is_private and is_on_stack and home is load.memref and not store.access.subscripts
        )
        return self._why_no_iter_arg or _Element(
            load.op, store.op, positions[0], computation, is_variable
        )

    def apply(self, edit: Emitter) -> Operation:
        old, rewriter = self._loop, edit.rewriter
        move_ops(
            rewriter, dict.fromkeys(x for c in self._elements for x in c.computation), edit.point
        )
        test = None if all(x.is_variable for x in self._elements) else runs_test(edit, old)
        loads, stores = [x.load for x in self._elements], [x.store for x in self._elements]
        iter_args: dict[SSAValue, SSAValue] = {
            load.results[0]: old.body.insert_arg(load.results[0].type, len(old.body.args))
            for load in loads
        }
        replace_values(rewriter, iter_args)
        move_ops(rewriter, loads, edit.point)
        more = [(x.load.results[0], x.store.operands[x.stored_position]) for x in self._elements]
        new = rebuild(edit, as_loop(old.op), old.ranges, more)
        for element, result in zip(self._elements, new.results[len(old.slots) :], strict=True):
            element.store.operands[element.stored_position] = result
        move_ops(rewriter, stores, InsertPoint.after(new))
        if test:
            results = new.results[: len(old.slots)]
            put_under(edit, test, ops_from(loads[0], stores[-1]), results, lambda _: old.inits)
        return new
