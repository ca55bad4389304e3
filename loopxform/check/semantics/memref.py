"""Allocating, reading and writing memory."""

from collections.abc import Callable
from itertools import product
from math import prod
from typing import cast

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    MemRefType,
    ModuleOp,
    SymbolRefAttr,
    VectorType,
)
from xdsl.ir import Operation, SSAValue

from ...ir.affine_maps import applied_maps
from ...ir.names import op_name
from ...ir.properties import properties_of
from ..running.compiler import Compiler, Semantics
from ..running.memory import MemRef
from ..running.values import Undefined, Unsupported, Value, lane_count
from .affine import evaluate
from .views import mixed


def _indices(c: Compiler, op: Operation, first: int) -> list[int]:
    maps = applied_maps(op)
    return evaluate(c, maps[0]) if maps else c.registers_of(op.operands[first:])


def _address(c: Compiler, indices: list[int]) -> Callable[[MemRef], int]:
    """Return a function that computes the address of an access.

    Accesses take most of the time, so ranks 1 to 3 have fast paths for indices that are in bounds.
    """
    r, address = c.registers, c.machine.address

    def any_rank(view: MemRef) -> int:
        return address(view, [r[x] for x in indices])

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
    r, address, read = c.registers, _address(c, _indices(c, op, 1)), c.machine.read
    source, result = c.registers_of([op.operands[0], *op.results])

    def step() -> None:
        view: MemRef = r[source]
        r[result] = view.buffer.cells[address(view)]

    def watched_step() -> None:
        r[result] = read(r[source], address(r[source]))

    c.emit(watched_step if c.machine.has_parallel_loops else step)


def _store(c: Compiler, op: Operation) -> None:
    r, address, write = c.registers, _address(c, _indices(c, op, 2)), c.machine.write
    value, target = c.registers_of(op.operands[:2])

    def step() -> None:
        view: MemRef = r[target]
        view.buffer.cells[address(view)] = r[value]

    def watched_step() -> None:
        write(r[target], address(r[target]), r[value])

    c.emit(watched_step if c.machine.has_parallel_loops else step)


def _vector_access(c: Compiler, op: Operation) -> None:
    stored = None if op.results else op.operands[0]
    base, vector = op.operands[0 if stored is None else 1], (stored or op.results[0]).type
    if lane_count(vector) is None:
        c.refuse(f"the checker cannot run {op_name(op)} of {vector}")
        return
    is_one_cell = cast(MemRefType, base.type).element_type == vector
    extent = () if is_one_cell else cast(VectorType, vector).get_shape() or (1,)
    access_cells(c, op, base, _indices(c, op, 1 if stored is None else 2), stored, extent)


def access_cells(
    c: Compiler,
    op: Operation,
    base: SSAValue,
    indices: list[int],
    stored: SSAValue | None,
    extent: tuple[int, ...],
) -> None:
    """Compile an access to one element or, with an `extent`, to a vector of elements."""
    machine, r, source = c.machine, c.registers, c.register(base)
    shape = ((1,) * len(indices) + extent)[len(extent) :]
    value = c.register(stored) if stored else None

    def compute(*_: Value) -> list[Value]:
        view: MemRef = r[source]
        machine.spend(prod(shape))
        spans = (range(r[x] or 0, r[x] + size) for x, size in zip(indices, shape, strict=True))
        addresses = [machine.address(view, point) for point in product(*spans)]
        if value is None:
            cells = tuple(machine.read(view, address) for address in addresses)
            return [cells if extent else cells[0]]
        for address, cell in zip(addresses, r[value] if extent else [r[value]], strict=True):
            machine.write(view, address, cell)
        return []

    c.define(op, compute)


def _allocate(c: Compiler, op: Operation) -> None:
    type, on_stack = cast(MemRefType, op.results[0].type), op_name(op) == "memref.alloca"
    c.allocates_on_stack |= on_stack
    if len(op.operands) > type.get_shape().count(DYNAMIC_INDEX):
        c.refuse("the checker cannot run an allocation with a symbolic layout")

    def compute(*sizes: Value) -> list[Value]:
        shape = tuple(mixed(type.get_shape(), iter(sizes), DYNAMIC_INDEX))
        if any(size < 0 for size in shape):
            raise Undefined("a negative size is allocated")
        return [c.machine.state.allocate(type, shape, on_stack)]

    c.define(op, compute)


def _deallocate(c: Compiler, op: Operation) -> None:
    def compute(view: MemRef) -> list[Value]:
        if view.buffer.is_freed:
            raise Undefined("memory is freed twice")
        if view.buffer.kind not in ("heap", "argument"):
            raise Undefined(f"{view.buffer.kind} memory is freed")
        view.buffer.free()
        return []

    c.define(op, compute)


def _copy(c: Compiler, op: Operation) -> None:
    def compute(source: MemRef, target: MemRef) -> list[Value]:
        if source.sizes != target.sizes:
            raise Undefined("the operands of memref.copy have different shapes")
        c.machine.expect(prod(source.sizes))
        c.machine.spend(prod(source.sizes))
        values = [c.machine.read(source, address) for address in source.addresses()]
        for address, value in zip(target.addresses(), values, strict=True):
            c.machine.write(target, address, value)
        return []

    c.define(op, compute)


def _get_global(c: Compiler, op: Operation) -> None:
    name = global_name(op, cast(SymbolRefAttr, properties_of(op)["name"]))

    def compute() -> list[Value]:
        if name not in c.machine.state.definitions:
            raise Unsupported(f"the global {name} is not defined in the module")
        return [c.machine.state.global_memory(name)]

    c.define(op, compute)


def global_name(op: Operation, symbol: SymbolRefAttr) -> str:
    """Return the name of a global, qualified by all enclosing modules except the outermost."""
    name = str(symbol)
    while (parent := op.parent_op()) and parent.parent is not None:
        if isinstance(op := parent, ModuleOp):
            name = f"{SymbolRefAttr(op.sym_name) if op.sym_name else 'module'}::{name}"
    return name


def _nothing(c: Compiler, op: Operation) -> None:
    """Emit nothing, as no program can observe a prefetch."""


SEMANTICS: dict[str, Semantics] = {
    **dict.fromkeys(("memref.load", "affine.load"), _load),
    **dict.fromkeys(("memref.store", "affine.store"), _store),
    **dict.fromkeys(("vector.load", "affine.vector_load"), _vector_access),
    **dict.fromkeys(("vector.store", "affine.vector_store"), _vector_access),
    **dict.fromkeys(("memref.alloc", "memref.alloca"), _allocate),
    "memref.dealloc": _deallocate,
    "memref.copy": _copy,
    "memref.get_global": _get_global,
    **dict.fromkeys(("memref.prefetch", "affine.prefetch"), _nothing),
}
