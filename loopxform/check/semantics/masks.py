"""Vector masks, and the loads, stores and transfers that skip some of their lanes."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple, cast

from xdsl.dialects.builtin import (
    AffineMapAttr,
    ArrayAttr,
    DenseArrayBase,
    IntegerAttr,
    IntegerType,
    MemRefType,
    TensorType,
    VectorType,
)
from xdsl.ir import Operation, SSAValue
from xdsl.ir.affine import AffineDimExpr
from xdsl.utils.hints import isa

from ...ir.names import op_name
from ...ir.properties import properties_of
from ..running.compiler import Compiler, Semantics
from ..running.memory import MemRef, row_major
from ..running.tensors import Tensor
from ..running.values import POISON, Value, poison_of
from .vectors import has_lanes, reduction

_TRANSFERS = ("vector.transfer_read", "vector.transfer_write")


def _positions(vector: SSAValue) -> list[tuple[int, ...]]:
    return list(product(*map(range, cast(VectorType, vector.type).get_shape())))


def _box(op: Operation, sizes: Sequence[Value]) -> Value:
    """Return the mask whose lanes are set below `sizes`."""
    if any(size is POISON for size in sizes):
        return poison_of(op.results[0].type)
    # A vector of rank 0 has one size all the same.
    positions = (position or (0,) for position in _positions(op.results[0]))
    return tuple(-all(x < size for x, size in zip(at, sizes, strict=True)) for at in positions)


def _create_mask(c: Compiler, op: Operation) -> None:
    def compute(*sizes: Value) -> list[Value]:
        return [_box(op, sizes)]

    c.define(op, compute)


def _constant_mask(c: Compiler, op: Operation) -> None:
    sizes = cast(DenseArrayBase[IntegerType], properties_of(op)["mask_dim_sizes"]).get_values()
    c.registers[c.register(op.results[0])] = _box(op, sizes)


class _Access(NamedTuple):
    """The operands that all these ops begin with."""

    stored: SSAValue | None
    base: SSAValue
    indices: Sequence[SSAValue]
    rest: Sequence[SSAValue]
    vector: SSAValue

    @staticmethod
    def of(op: Operation) -> "_Access":
        stored = op.operands[0] if op_name(op) == "vector.transfer_write" else None
        base, *others = op.operands[1:] if stored else op.operands
        rank = cast(MemRefType, base.type).get_num_dims()
        if op_name(op).endswith("store"):
            stored = others[-1]
        return _Access(stored, base, others[:rank], others[rank:], stored or op.results[0])


_Places = Callable[[MemRef, Sequence[Value]], Sequence[Sequence[Value] | None]]
"""Given the view and the first indices, returns the indices of each lane, or None to skip it."""


def _emit(c: Compiler, op: Operation, access: _Access, places: _Places, fill: SSAValue) -> None:
    """`fill` is the scalar or the vector that gives the skipped lanes of a load."""
    machine, r, indices = c.machine, c.registers, c.registers_of(access.indices)
    base, vector, others = c.registers_of([access.base, access.vector, fill])

    def compute(*_: Value) -> list[Value]:
        view: MemRef = r[base].view if isinstance(r[base], Tensor) else r[base]
        lanes = places(view, [r[x] for x in indices])
        machine.spend(len(lanes))
        addresses = [None if lane is None else machine.address(view, lane) for lane in lanes]
        if access.stored is None:
            skipped = r[others] if isa(fill.type, VectorType) else [r[others]] * len(lanes)
            pairs = zip(addresses, skipped, strict=True)
            return [tuple(x if at is None else machine.read(view, at) for at, x in pairs)]
        target = machine.writable(r[base]) if op.results else view
        for address, value in zip(addresses, r[vector], strict=True):
            if address is not None:
                machine.write(target, address, value)
        return [Tensor.of(target)] if op.results else []

    c.define(op, compute)


def _transfer(c: Compiler, op: Operation, outer_mask: SSAValue | None = None) -> None:
    access, r = _Access.of(op), c.registers
    masks = access.rest if access.stored else access.rest[1:]
    mask = c.register(given) if (given := outer_mask or next(iter(masks), None)) else None
    results = cast(AffineMapAttr, properties_of(op)["permutation_map"]).data.results
    # For each dimension of the base that the vector runs along, the dimension of the vector.
    along = {x.position: n for n, x in enumerate(results) if isinstance(x, AffineDimExpr)}
    in_bounds = cast(ArrayAttr[IntegerAttr], properties_of(op)["in_bounds"]).data
    clipped = [axis for axis, n in along.items() if not in_bounds[n].value.data]
    # The mask has the dimensions that are not broadcast, in the order of the base.
    order, shape = (
        [along[x] for x in sorted(along)],
        cast(VectorType, access.vector.type).get_shape(),
    )
    steps = list(zip(order, row_major([shape[n] for n in order]), strict=True))
    lanes = [(at, sum(at[n] * step for n, step in steps)) for at in _positions(access.vector)]

    def places(view: MemRef, first: Sequence[Value]) -> list[list[Value] | None]:
        found: list[list[Value] | None] = []
        for at, bit in lanes:
            indices = [x + at[along[axis]] if axis in along else x for axis, x in enumerate(first)]
            is_set = mask is None or r[mask][bit]
            is_used = is_set and all(indices[axis] < view.sizes[axis] for axis in clipped)
            found.append(indices if is_used else None)
        return found

    _emit(c, op, access, places, access.stored or access.rest[0])


def _masked_access(c: Compiler, op: Operation) -> None:
    access, r = _Access.of(op), c.registers
    mask, is_packed = c.register(access.rest[0]), "masked" not in op_name(op)
    rank = len(access.indices)
    positions = [((0,) * rank + at)[len(at) :] for at in _positions(access.vector)]

    def places(_: MemRef, first: Sequence[Value]) -> list[list[Value] | None]:
        found: list[list[Value] | None] = []
        packed = iter(positions)
        for position, is_set in zip(positions, r[mask], strict=True):
            at = next(packed) if is_set and is_packed else position
            found.append([x + y for x, y in zip(first, at, strict=True)] if is_set else None)
        return found

    _emit(c, op, access, places, access.rest[1])


def _mask(c: Compiler, op: Operation) -> None:
    masked, end = op.regions[0].ops
    (_transfer if op_name(masked) in _TRANSFERS else reduction)(c, masked, op.operands[0])
    yielded = c.registers_of(end.operands)

    def compute(_: Value) -> list[Value]:
        return [c.registers[x] for x in yielded]

    c.define(op, compute)


def _is_of_scalars(op: Operation) -> bool:
    base = op.operands[op_name(op) == "vector.transfer_write"].type
    return isa(base, MemRefType | TensorType) and not isa(base.element_type, VectorType)


_ACCESSES: dict[str, Semantics] = {
    **dict.fromkeys(_TRANSFERS, _transfer),
    **dict.fromkeys(("vector.maskedload", "vector.maskedstore"), _masked_access),
    **dict.fromkeys(("vector.expandload", "vector.compressstore"), _masked_access),
}
_MASKS: dict[str, Semantics] = {
    "vector.create_mask": _create_mask,
    "vector.constant_mask": _constant_mask,
}
NAMES = (*_ACCESSES, *_MASKS, "vector.mask")


def semantics_of(op: Operation) -> Semantics | None:
    """Return the semantics of `op`, whose vectors are small enough to store, if it has any."""
    if (name := op_name(op)) in _ACCESSES:
        return _ACCESSES[name] if _is_of_scalars(op) else None
    if name == "vector.mask" and len(op.operands) == 1 and len(op.regions[0].ops) == 2:
        masked, _ = op.regions[0].ops
        is_transfer = op_name(masked) in _TRANSFERS and has_lanes(masked) and semantics_of(masked)
        return _mask if is_transfer or op_name(masked) == "vector.reduction" else None
    return _MASKS.get(name)
