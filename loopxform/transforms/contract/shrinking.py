"""Removes a temporary, or moves all its accesses to a smaller buffer."""

from collections.abc import Sequence
from functools import cache
from math import prod
from typing import TypeAlias, cast

from xdsl.dialects import affine, arith, memref
from xdsl.dialects.builtin import DYNAMIC_INDEX, AffineMapAttr, MemRefType, StridedLayoutAttr
from xdsl.ir import Operation, SSAValue
from xdsl.irdl import IRDLOperation

from ...analysis.memory.effects import Effect
from ...analysis.temporaries import Temporary, first_element, is_range_op, size_asked_by
from ...ir.affine_maps import ACCESSES, DYNAMIC, fits_a_map, map_of
from ...ir.builder import Emitter
from ...ir.editing import inherit_attributes
from ...ir.expressions import IndexExpr
from ...ir.integers import INDEX
from ...ir.intervals import Interval
from ...ir.traversal import ancestors, is_defined_in, walk
from ...ir.views import kept_axes, mixed_parts, static_part
from ...models.ranges import Ranges
from ...models.registry import is_loop
from ...rewriting.subviews import redirect

Moduli: TypeAlias = Sequence[int | None]
"""The new size of each dimension, which is a power of two, or None if it keeps its size."""


def shrunk_type(type: MemRefType, moduli: Moduli) -> MemRefType:
    sizes = zip(moduli, type.get_shape(), strict=True)
    return MemRefType(type.element_type, [new or old for new, old in sizes])


def remove(edit: Emitter, temporary: Temporary) -> None:
    _replace_sizes(edit, temporary)
    for op in dict.fromkeys([*(x.op for x in temporary.effects), *temporary.deallocations]):
        edit.rewriter.erase(op)
    _erase_with_views(edit, temporary)


def shrink(edit: Emitter, temporary: Temporary, moduli: Moduli) -> None:
    old, shape = temporary.allocation, temporary.type.get_shape()
    dynamic = [axis for axis, size in enumerate(shape) if size == DYNAMIC_INDEX]
    sizes = [x for axis, x in zip(dynamic, old.operands, strict=True) if not moduli[axis]]
    result = shrunk_type(temporary.type, moduli)
    new = type(cast(IRDLOperation, old)).build(operands=[sizes, []], result_types=[result])
    new.properties = {**old.properties, **new.properties}
    inherit_attributes(new, old.attributes)
    buffer = edit.insert(new).results[0]
    buffer.name_hint = temporary.buffer.name_hint
    wrapper = _Wrapper(edit)
    for effect in {(x.op, x.memref): x for x in temporary.effects}.values():
        element = zip(first_element(effect) or (), moduli, strict=True)
        _redirect(edit, effect, buffer, [wrapper.wrap(effect.op, *x) for x in element])
    for op in temporary.deallocations:
        op.operands = [buffer]
        edit.rewriter.notify_op_modified(op)
    _replace_sizes(edit, temporary)
    _erase_with_views(edit, temporary)


class _Wrapper:
    """Takes subscripts modulo the size of a ring, with no remainder in an innermost loop."""

    def __init__(self, edit: Emitter) -> None:
        self._edit = edit
        self._apply, self._is_innermost = cache(self._new_apply), cache(_is_innermost)

    def wrap(self, op: Operation, subscript: IndexExpr, ring: int | None) -> IndexExpr:
        if ring is None:
            return subscript
        if (wrapped := subscript % ring).constant is not None:
            return wrapped
        known = Ranges(op)
        if known.interval(known.exact(subscript)).within(Interval(0, ring - 1)):
            return subscript
        if isinstance(op, ACCESSES):
            loop = next((x for x, _ in reversed(ancestors(op)) if is_loop(x)), None)
            if loop is None or not self._is_innermost(loop):
                return wrapped
            outside = Ranges(op, keeps=lambda x: not is_defined_in(x, loop)).exact(subscript)
            is_invariant = (
                x.type == INDEX and not is_defined_in(x, loop) for x in outside.values()
            )
            if all(is_invariant) and fits_a_map(outside):
                return IndexExpr.of(self._apply(loop, outside % ring))
        here = self._edit.before(op)
        operands = [here.value(subscript), here.value(ring - 1)]
        return IndexExpr.of(here.compute(arith.AndIOp, operands, INDEX))

    def _new_apply(self, loop: Operation, index: IndexExpr) -> SSAValue:
        applied = map_of([index])
        op = affine.ApplyOp(applied.operands, AffineMapAttr(applied.map))
        return self._edit.before(loop).insert(op).result


def _is_innermost(loop: Operation) -> bool:
    return not any(is_loop(x) for x in walk(loop) if x is not loop)


def _redirect(edit: Emitter, effect: Effect, new: SSAValue, element: Sequence[IndexExpr]) -> None:
    op, old = effect.op, cast(SSAValue, effect.memref)
    if is_range_op(op):
        edit.watch(op)
        view = _subview(edit.before(op), cast(Operation, old.owner), new, element)
        op.operands = [view if x is old else x for x in op.operands]
    else:
        redirect(edit, op, old, new, element)
    # The element has a new address.
    op.properties.pop("alignment", None)
    op.attributes.pop("alignment", None)
    edit.rewriter.notify_op_modified(op)


def _subview(edit: Emitter, old: Operation, new: SSAValue, first: Sequence[IndexExpr]) -> SSAValue:
    """Return a view of `new` that starts at `first`, with the sizes and strides of `old`."""
    _, sizes, steps = mixed_parts(old)
    static_sizes, shape = static_part(old, "sizes"), cast(MemRefType, new.type).get_shape()
    static_steps = [x.offset for x in steps]
    strides = [
        None if DYNAMIC_INDEX in shape[k + 1 :] else static_steps[k] * prod(shape[k + 1 :])
        for k in kept_axes(old)
    ]
    type = cast(MemRefType, old.results[0].type)
    type = MemRefType(type.element_type, type.get_shape(), StridedLayoutAttr(strides, None))
    offsets = [edit.value(x) for x in first]
    dynamic = [edit.value(x) for x, n in zip(sizes, static_sizes, strict=True) if n == DYNAMIC]
    static = ([DYNAMIC] * len(first), static_sizes, static_steps)
    view = edit.insert(memref.SubviewOp(new, offsets, dynamic, [], *static, type)).result
    view.name_hint = old.results[0].name_hint
    return view


def _replace_sizes(edit: Emitter, temporary: Temporary) -> None:
    for op in temporary.sizes:
        edit.watch(op)
        edit.replace(op, [edit.before(op).value(cast(IndexExpr, size_asked_by(op)))])


def _erase_with_views(edit: Emitter, temporary: Temporary) -> None:
    for value in reversed([temporary.buffer, *temporary.views]):
        edit.rewriter.erase(cast(Operation, value.owner))
