"""Emits the copies of a loop body stage by stage, as `analysis/stages.py` has divided it."""

from collections.abc import Sequence
from dataclasses import replace

from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint

from ..analysis.stages import Stages
from ..ir.builder import Emitter
from ..ir.editing import block_like
from ..ir.expressions import Index, IndexExpr, greatest, least
from ..ir.traversal import body_ops
from ..ir.trip_count import Bounds
from ..models import Loop, Slot
from ..models.ranges import Ranges
from .building import close_loop, derived_name

Values = dict[SSAValue, SSAValue]


class Jamming:
    def __init__(self, stages: Stages, copies: Sequence[Values]) -> None:
        """Each of `copies` maps the arguments of the outer body to their values in that copy."""
        self._stages, self._copies = stages, copies
        self._index = stages.outer.induction_variable

    def emit(self, edit: Emitter, body: Block, in_order: Sequence[Slot] = ()) -> None:
        """Emit all copies of `body`. Each gets the values of `in_order` from the one before."""
        stages, copies = self._stages.of(body), self._copies
        for number, stage in enumerate(stages):
            if number % 2:
                self._emit_loop(edit, stage[0])
                continue
            for copy, values in enumerate(copies):
                for slot in in_order if copy else ():
                    previous = copies[copy - 1]
                    values[slot.iter_arg] = previous.get(slot.yielded, values[slot.iter_arg])
                if number:
                    self._emit_corner_after(edit, stages[number - 1][0], values)
                for op in stage:
                    if copy and op in self._stages.shared:
                        values.update((result, copies[0][result]) for result in op.results)
                    else:
                        edit.copy(op, values)
                if number + 1 < len(stages):
                    self._emit_corner_before(edit, stages[number + 1][0], values)

    def _emit_loop(self, edit: Emitter, op: Operation) -> None:
        (loop, builder), copies = self._stages.jammed[op], self._copies
        carried = [(values, slot) for values in copies for slot in loop.slots]
        body = block_like([loop.induction_variable, *(slot.iter_arg for _, slot in carried)])
        inits = [values[slot.result] for values, slot in carried]
        for values in copies:
            values[loop.induction_variable] = body.args[0]
        for (values, slot), iter_arg in zip(carried, body.args[1:], strict=True):
            values[slot.iter_arg] = iter_arg
        self.emit(edit.at(InsertPoint.at_end(body)), loop.body)
        if moving := self._stages.triangular.get(op):
            ends = self._latest_start(moving.bounds.lower), self._earliest_end(moving.bounds.upper)
            bounds = self._between(edit, op, *ends)
        else:
            bounds = loop.ranges[0].substitute(lambda value: copies[0].get(value, value))
        yielded = [values.get(slot.yielded, slot.yielded) for values, slot in carried]
        new = close_loop(edit, builder, loop, [bounds], inits, body, yielded)
        edit.copies.append((op, new))
        for (values, slot), result in zip(carried, new.results, strict=True):
            values[slot.result] = result

    def _emit_corner_before(self, edit: Emitter, op: Operation, values: Values) -> None:
        """Emit the iterations of one copy that come before the common range, if there are any.

        From here on, `values` maps each result of the loop to the current value of its iter_arg.
        """
        loop, moving = self._stages.jammed[op][0], self._stages.triangular.get(op)
        values.update({slot.result: values.get(slot.init, slot.init) for slot in loop.slots})
        if not moving or not moving.lower or values is self._extreme(moving.lower, 1):
            return
        ends = [self._latest_start(moving.lower)]
        if moving.upper or not _is_never_reversed(loop, moving.lower, moving.bounds.upper):
            ends.append(_in_copy(moving.bounds.upper, values))
        bounds = self._between(edit, op, _in_copy(moving.bounds.lower, values), least(ends))
        self._emit_corner(edit, op, bounds, values)

    def _emit_corner_after(self, edit: Emitter, op: Operation, values: Values) -> None:
        loop, moving = self._stages.jammed[op][0], self._stages.triangular.get(op)
        if not moving or not moving.upper or values is self._extreme(moving.upper, -1):
            return
        starts = [self._earliest_end(moving.upper)]
        if moving.lower or not _is_never_reversed(loop, moving.bounds.lower, moving.upper):
            starts.append(self._latest_start(moving.bounds.lower))
        bounds = self._between(edit, op, greatest(starts), _in_copy(moving.bounds.upper, values))
        self._emit_corner(edit, op, bounds, values)

    def _emit_corner(self, edit: Emitter, op: Operation, bounds: Bounds, values: Values) -> None:
        loop, builder = self._stages.jammed[op]
        arguments = [loop.induction_variable, *(slot.iter_arg for slot in loop.slots)]
        body = block_like(arguments)
        body.args[0].name_hint = derived_name(loop.induction_variable, "corner")
        inside = values | dict(zip(arguments, body.args, strict=True))
        for each in body_ops(loop.body):
            edit.at(InsertPoint.at_end(body)).copy(each, inside)
        inits = [values[slot.result] for slot in loop.slots]
        yielded = [inside.get(slot.yielded, slot.yielded) for slot in loop.slots]
        new = close_loop(edit, builder, loop, [bounds], inits, body, yielded)
        values.update(zip((slot.result for slot in loop.slots), new.results, strict=True))

    def _extreme(self, option: IndexExpr, sign: int) -> Values:
        """Return the copy in which `sign * option` is greatest."""
        return self._copies[-1 if option.terms.get(self._index, 0) * sign > 0 else 0]

    def _latest_start(self, lower: Index) -> IndexExpr:
        options = IndexExpr.of(lower).options("max")
        return greatest(_in_copy(x, self._extreme(x, 1)) for x in options)

    def _earliest_end(self, upper: Index) -> IndexExpr:
        options = IndexExpr.of(upper).options("min")
        return least(_in_copy(x, self._extreme(x, -1)) for x in options)

    def _between(self, edit: Emitter, op: Operation, lower: IndexExpr, upper: IndexExpr) -> Bounds:
        builder, old = self._stages.jammed[op][1], self._stages.triangular[op].bounds
        bounds = Bounds(lower.simplest(), upper.simplest(), 1, old.type)
        # Each sum is a bound of one copy, so it cannot wrap. Later passes need `nsw` to know that.
        for option in () if builder.is_affine else (*lower.options("max"), *upper.options("min")):
            base, key = (option - option.offset).atom, (option, bounds.type)
            if isinstance(base, SSAValue) and key not in edit.evaluated:
                fits = abs(option.offset) <= bounds.largest_step
                edit.evaluated[key] = edit.ints(bounds.type).add(base, option.offset, fits)
        return bounds


def _in_copy(index: Index, values: Values) -> IndexExpr:
    return IndexExpr.of(index).substitute(lambda value: values.get(value, value))


def _is_never_reversed(loop: Loop, lower: Index, upper: Index) -> bool:
    """Return whether `lower <= upper` whenever `loop` is reached."""
    return Ranges(loop.op).span(replace(loop.ranges[0], lower=lower, upper=upper)).least >= 0
