"""Ops on tensors. An op that changes a tensor works on a copy of it."""

from collections.abc import Callable, Sequence
from math import prod
from typing import cast

from xdsl.dialects.builtin import DYNAMIC_INDEX, TensorType
from xdsl.ir import Operation
from xdsl.utils.hints import isa

from ...ir.names import op_name
from ...ir.views import groups, is_memref, static_part
from ..running.compiler import Compiler, Semantics
from ..running.machine import Machine
from ..running.memory import MemRef
from ..running.tensors import Tensor, new_buffer, repeated
from ..running.values import Undefined, Value, poison_of
from .vectors import compiled, on_one_lane
from .views import dim, layout_parts, mixed

MOST_POINTS = 1 << 17
"""An op that is known to compute more values than this on tensors is left uninterpreted, as it
would use up the fuel even in a program whose passes never changed it."""


def has_tensors(op: Operation) -> bool:
    """Return whether `op` works on tensors, all of which have a rank."""
    names = {type.name for type in (*op.operand_types, *op.result_types)}
    return "tensor" in names and names.isdisjoint(("unranked_tensor", "loopxform.verbatim_type"))


def is_small(op: Operation) -> bool:
    shapes = (x.get_shape() for x in op.result_types if isa(x, TensorType))
    return all(prod(max(size, 1) for size in shape) <= MOST_POINTS for shape in shapes)


def define(c: Compiler, op: Operation, compute: Callable[..., Sequence[Value]]) -> None:
    """Do what `c.define` does, for an op that may have been speculated if it works on tensors.

    MLIR takes ops on tensors to be pure, and hoists them to where they may be out of bounds.
    """
    is_pure = has_tensors(op) and not any(map(is_memref, op.operands))

    def speculated(*operands: Value) -> Sequence[Value]:
        try:
            return compute(*operands)
        except Undefined as reason:
            if not (state := c.machine.state).inputs.speculates_tensors:
                raise
            state.first_poison = state.first_poison or f"in {op_name(op)}, {reason}"
            return list(map(poison_of, op.result_types))

    c.define(op, speculated if is_pure else compute)


def _type(op: Operation) -> TensorType:
    return cast(TensorType, op.results[0].type)


def _shape(op: Operation, dynamic: Sequence[Value]) -> list[int]:
    shape = mixed(_type(op).get_shape(), iter(dynamic), DYNAMIC_INDEX)
    if any(size < 0 for size in shape):
        raise Undefined("a tensor has a negative size")
    return shape


def _slice(op: Operation, whole: MemRef, operands: Sequence[Value]) -> MemRef:
    """Return the part of `whole` that `op` addresses, with all its dimensions of size 1."""
    offsets, sizes, strides = layout_parts(op, operands)
    if any(size < 0 for size in sizes):
        raise Undefined("a slice has a negative size")
    start = whole.address(offsets) if all(sizes) else 0
    if all(sizes):
        whole.address([o + (n - 1) * s for o, n, s in zip(offsets, sizes, strides, strict=True)])
    return whole.viewed(start, sizes, [a * b for a, b in zip(strides, whole.strides, strict=True)])


def _extract_slice(c: Compiler, op: Operation) -> None:
    # A dimension that the op drops has the static size 1, so the dynamic ones are all kept.
    is_dynamic = [size == DYNAMIC_INDEX for size in static_part(op, "sizes")]

    def compute(source: Tensor, *operands: Value) -> list[Value]:
        part = _slice(op, source.view, operands)
        shape = _shape(op, [x for x, keep in zip(part.sizes, is_dynamic, strict=True) if keep])
        result = new_buffer(source.element, shape)
        c.machine.spend(prod(shape))
        result.buffer.cells.update(enumerate(source.cells[x] for x in part.addresses()))
        return [Tensor.of(result)]

    define(c, op, compute)


def write_slice(
    machine: Machine, op: Operation, source: Tensor, target: MemRef, operands: Sequence[Value]
) -> None:
    """Do what an `insert_slice` does, in place. `operands` are those after the two tensors."""
    part = _slice(op, target, operands)
    if [x for x in part.sizes if x != 1] != [x for x in source.view.sizes if x != 1]:
        raise Undefined("a slice is inserted with sizes that it does not have")
    machine.spend(prod(part.sizes))
    for offset, address in enumerate(part.addresses()):
        machine.write(target, address, source.cells[offset])


def _insert_slice(c: Compiler, op: Operation) -> None:
    def compute(source: Tensor, target: Tensor, *operands: Value) -> list[Value]:
        write_slice(c.machine, op, source, result := c.machine.writable(target), operands)
        return [Tensor.of(result)]

    define(c, op, compute)


def _extract(source: Tensor, *indices: Value) -> list[Value]:
    return [source.cells[source.view.address(indices)]]


def _insert(c: Compiler, op: Operation) -> None:
    def compute(value: Value, target: Tensor, *indices: Value) -> list[Value]:
        address, result = target.view.address(indices), c.machine.writable(target)
        result.buffer.cells[address] = value
        return [Tensor.of(result)]

    define(c, op, compute)


def _dim(source: Tensor, axis: Value) -> list[Value]:
    return dim(source.view, axis)


def _empty(c: Compiler, op: Operation) -> None:
    def compute(*sizes: Value) -> list[Value]:
        element = _type(op).element_type
        return [Tensor.of(new_buffer(element, _shape(op, sizes), c.machine.state.garbage(element)))]

    define(c, op, compute)


def _of_scalars(c: Compiler, op: Operation) -> None:
    count = len(op.operands) - _type(op).get_shape().count(DYNAMIC_INDEX)

    def compute(*operands: Value) -> list[Value]:
        shape, cells = _shape(op, operands[count:]), repeated(operands[:count])
        return [Tensor.of(new_buffer(_type(op).element_type, shape, cells))]

    define(c, op, compute)


def _reshaping(shape_of: Callable[[Operation, Sequence[int], Value], Sequence[int]]) -> Semantics:
    def semantics(c: Compiler, op: Operation) -> None:
        def compute(source: Tensor, *operands: Value) -> list[Value]:
            shape = shape_of(op, source.view.sizes, operands)
            sizes = zip(_type(op).get_shape(), shape, strict=True)
            fits = all(declared in (size, DYNAMIC_INDEX) for declared, size in sizes)
            if not fits or prod(shape) != prod(source.view.sizes):
                raise Undefined("a tensor is given a shape that it does not have")
            return [Tensor.of(new_buffer(source.element, shape, source.cells))]

        define(c, op, compute)

    return semantics


def elementwise(c: Compiler, op: Operation) -> None:
    run = compiled(c, on_one_lane(op))

    def compute(*operands: Tensor) -> list[Value]:
        shape, *others = {x.view.sizes for x in operands}
        if others:
            raise Undefined("the operands of an elementwise op have different shapes")
        results = [new_buffer(cast(TensorType, x).element_type, shape) for x in op.result_types]
        for offset in range(prod(shape)):
            values = run(*(x.cells[offset] for x in operands))
            for result, value in zip(results, values, strict=True):
                result.buffer.cells[offset] = value
        return list(map(Tensor.of, results))

    define(c, op, compute)


SEMANTICS: dict[str, Semantics] = {
    "tensor.extract_slice": _extract_slice,
    "tensor.insert_slice": _insert_slice,
    "tensor.extract": lambda c, op: define(c, op, _extract),
    "tensor.insert": _insert,
    "tensor.dim": lambda c, op: define(c, op, _dim),
    "tensor.empty": _empty,
    **dict.fromkeys(("tensor.splat", "tensor.from_elements"), _of_scalars),
    "tensor.cast": _reshaping(lambda op, sizes, _: sizes),
    "tensor.collapse_shape": _reshaping(
        lambda op, sizes, _: [prod(sizes[axis] for axis in group) for group in groups(op)]
    ),
    "tensor.expand_shape": _reshaping(
        lambda op, _, operands: mixed(static_part(op, "output_shape"), iter(operands))
    ),
}
