"""Allocating, reading and writing memory."""

from collections.abc import Callable, Sequence
from itertools import product
from math import prod
from typing import cast

from xdsl.dialects import memref
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    MemRefType,
    VectorType,
)
from xdsl.ir import Attribute, Operation
from xdsl.traits import SymbolTable
from xdsl.utils.hints import isa

from ...ir.affine_maps import applied_maps
from ..compiler import Compiler, Semantics
from ..machine import new_memref
from ..memory import Cells, Freed, MemRef
from ..values import Undefined, Unsupported, Value, key_of, signed, token, width_or_none
from .affine import evaluate
from .views import mixed


def _indices(c: Compiler, op: Operation, first: int) -> list[int]:
    maps = applied_maps(op)
    return evaluate(c, maps[0]) if maps else c.registers_of(op.operands[first:])


def _address(c: Compiler, indices: list[int]) -> Callable[[MemRef], int]:
    """Accesses take most of the time, so ranks 1 to 3 are unrolled for indices in bounds."""
    r = c.registers

    def any_rank(view: MemRef) -> int:
        return view.address([r[x] for x in indices])

    first, second, third, *_ = [*indices, 0, 0, 0]

    def rank_1(view: MemRef) -> int:
        i = r[first]
        return view.offset + i * view.strides[0] if 0 <= i < view.sizes[0] else any_rank(view)

    def rank_2(view: MemRef) -> int:
        i, j, (m, n), (s, t) = r[first], r[second], view.sizes, view.strides
        return view.offset + i * s + j * t if 0 <= i < m and 0 <= j < n else any_rank(view)

    def rank_3(view: MemRef) -> int:
        i, j, k, (m, n, o), (s, t, u) = r[first], r[second], r[third], view.sizes, view.strides
        in_bounds = 0 <= i < m and 0 <= j < n and 0 <= k < o
        return view.offset + i * s + j * t + k * u if in_bounds else any_rank(view)

    return {1: rank_1, 2: rank_2, 3: rank_3}.get(len(indices), any_rank)


def _load(c: Compiler, op: Operation) -> None:
    r, address = c.registers, _address(c, _indices(c, op, 1))
    source, result = c.registers_of([op.operands[0], *op.results])

    def step() -> None:
        view: MemRef = r[source]
        r[result] = view.buffer.cells[address(view)]

    c.emit(step)


def _store(c: Compiler, op: Operation) -> None:
    r, address = c.registers, _address(c, _indices(c, op, 2))
    value, target = c.registers_of(op.operands[:2])

    def step() -> None:
        view: MemRef = r[target]
        view.buffer.cells[address(view)] = r[value]

    c.emit(step)


def _vector_access(c: Compiler, op: Operation) -> None:
    """A loaded vector is the tuple of its elements. Any other vector is a token."""
    is_store = not op.results
    vector, base = (op.operands[0], op.operands[1]) if is_store else (op.results[0], op.operands[0])
    indices, r = _indices(c, op, 1 + is_store), c.registers
    element = cast(MemRefType, base.type).element_type
    shape = () if element == vector.type else cast(VectorType, vector.type).get_shape()
    shape, source, width = (
        (1,) * (len(indices) - len(shape)) + shape,
        c.register(base),
        width_or_none(element),
    )

    stored = c.register(vector)

    def compute(*operands: Value) -> list[Value]:
        view: MemRef = r[source]
        c.machine.spend(prod(shape))
        spans = (range(r[x] or 0, r[x] + size) for x, size in zip(indices, shape, strict=True))
        addresses = list(map(view.address, product(*spans)))
        if not is_store:
            return [tuple(view.buffer.cells[address] for address in addresses)]
        has_lanes = isinstance(operands[0], tuple)
        for lane, address in enumerate(addresses):
            value: Value = r[stored][lane] if has_lanes else token(r[stored], lane)
            view.buffer.cells[address] = signed(value, width) if width else value
        return []

    c.define(op, compute)


def _allocate(c: Compiler, op: Operation) -> None:
    type, on_stack = cast(MemRefType, op.results[0].type), op.name == "memref.alloca"
    c.allocates_on_stack |= on_stack

    def compute(*sizes: Value) -> list[Value]:
        shape = tuple(mixed(type.get_shape(), iter(sizes), DYNAMIC_INDEX))
        if any(size < 0 for size in shape):
            raise Undefined("a negative size is allocated")
        view = new_memref(shape, type.element_type, 0)
        if on_stack:
            c.machine.state.stack.append(view.buffer)
        return [view]

    c.define(op, compute)


def _deallocate(c: Compiler, op: Operation) -> None:
    def compute(view: MemRef) -> list[Value]:
        if isinstance(view.buffer.cells, Freed):
            raise Undefined("memory is freed twice")
        view.buffer.free()
        return []

    c.define(op, compute)


def _copy(c: Compiler, op: Operation) -> None:
    def compute(source: MemRef, target: MemRef) -> list[Value]:
        if source.sizes != target.sizes:
            raise Undefined("memref.copy is given two shapes")
        c.machine.spend(prod(source.sizes))
        values = [source.buffer.cells[address] for address in source.addresses()]
        for address, value in zip(target.addresses(), values, strict=True):
            target.buffer.cells[address] = value
        return []

    c.define(op, compute)


def _initial_values(initial: Attribute | None, element: Attribute) -> Sequence[Value]:
    if not isa(initial, DenseIntOrFPElementsAttr):
        return ()
    if width := width_or_none(element):
        return [signed(value, width) for value in initial.get_values()]
    return [key_of(value) for value in cast(Sequence[FloatAttr], initial.get_attrs())]


def _get_global(c: Compiler, op: Operation) -> None:
    assert isinstance(op, memref.GetGlobalOp)
    type, definition = cast(MemRefType, op.results[0].type), SymbolTable.lookup_symbol(op, op.name_)
    initial = definition.properties.get("initial_value") if definition else None
    name, values = str(op.name_), _initial_values(initial, type.element_type)

    def compute() -> list[Value]:
        is_new = name not in c.machine.state.buffers
        view = c.machine.shared_buffer(name, type.get_shape(), type.element_type)
        if is_new and values:
            view.buffer.cells = Cells(lambda offset: values[offset % len(values)])
        return [view]

    c.define(op, compute)


def _unsupported(c: Compiler, op: Operation) -> None:
    def stop(*_: Value) -> list[Value]:
        raise Unsupported(f"{op.name} has no semantics here")

    c.define(op, stop)


SEMANTICS: dict[str, Semantics] = {
    **dict.fromkeys(("memref.load", "affine.load"), _load),
    **dict.fromkeys(("memref.store", "affine.store"), _store),
    **dict.fromkeys(("vector.load", "affine.vector_load"), _vector_access),
    **dict.fromkeys(("vector.store", "affine.vector_store"), _vector_access),
    **dict.fromkeys(("memref.alloc", "memref.alloca"), _allocate),
    "memref.dealloc": _deallocate,
    "memref.copy": _copy,
    "memref.get_global": _get_global,
    # It reads bytes as another type, which cells of whole elements cannot show.
    "memref.view": _unsupported,
}
