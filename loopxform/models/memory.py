"""Models of the ops of memref, affine, vector and linalg that access memory."""

from collections.abc import Sequence

from xdsl.dialects import affine, memref, vector
from xdsl.dialects.builtin import AffineMapAttr, DenseArrayBase, IntegerType, MemRefType, VectorType
from xdsl.ir import Operation, SSAValue
from xdsl.ir.affine import AffineDimExpr
from xdsl.utils.hints import isa

from ..ir.affine_maps import ACCESSES, applied_maps
from ..ir.expressions import Index
from ..ir.names import op_name
from ..ir.properties import properties_of
from ..ir.views import is_memref
from .access import Access, AccessModel, Box
from .dma import DmaModel
from .registry import register_by_name, register_model


class LoadOrStoreModel(AccessModel[Operation]):
    """Reads an op whose operands are a stored value (if any), a memref, and its indices."""

    def access(self, op: Operation) -> Access | None:
        stored = None if op.results else op.operands[0]
        buffer, *indices = op.operands[0 if stored is None else 1 :]
        subscripts: list[Index] = [*indices]
        for applied in applied_maps(op):
            subscripts = [result.simplest() for result in applied.expressions()]
        moved = (op.results[0] if stored is None else stored).type
        if not isa(buffer.type, MemRefType):
            return None
        if moved == buffer.type.element_type:
            return Access(op, buffer, tuple(subscripts), stored)
        if not isa(moved, VectorType) or any(moved.get_scalable_dims()):
            return None
        return Access(op, buffer, tuple(subscripts), stored, moved.get_shape())


class CopyModel(AccessModel[Operation]):
    def boxes(self, op: Operation) -> Sequence[Box]:
        return [Box(op.operands[0]), Box(op.operands[1], is_write=True, overwrites=True)]


class LinalgModel(AccessModel[Operation]):
    """A structured op reads its `ins`, and may read and write its `outs`."""

    def boxes(self, op: Operation) -> Sequence[Box] | None:
        segments = properties_of(op).get("operandSegmentSizes")
        if not isa(segments, DenseArrayBase[IntegerType]) or len(segments) != 2:
            return None
        outs = op.operands[segments.get_values()[0] :]
        reads = [Box(x) for x in dict.fromkeys(op.operands) if is_memref(x)]
        return [*reads, *(Box(x, is_write=True) for x in outs if is_memref(x))]


class IndexedModel(AccessModel[Operation]):
    """Reads an atomic op or a vector op, in which the indices of a memref follow that memref."""

    def __init__(self, reads: bool, writes: bool) -> None:
        self._directions = [*[False] * reads, *[True] * writes]

    def boxes(self, op: Operation) -> Sequence[Box] | None:
        position = next((k for k, x in enumerate(op.operands) if is_memref(x)), None)
        if position is None or not isa(type := op.operands[position].type, MemRefType):
            return None
        buffer, *indices = op.operands[position : position + 1 + type.get_num_dims()]
        sizes = [1] * len(indices) if op_name(op).startswith("memref.") else _lanes(op, type)
        if sizes is None:
            return None
        return [Box(buffer, is_write, indices, sizes) for is_write in self._directions]


def _lanes(op: Operation, type: MemRefType) -> list[int] | None:
    """Return how many elements a vector op covers along each dimension of its memref."""
    vector = next((x for x in (*op.result_types, *op.operand_types) if isa(x, VectorType)), None)
    if vector is None or any(vector.get_scalable_dims()) or isa(type.element_type, VectorType):
        return None
    shape, sizes = vector.get_shape(), [1] * type.get_num_dims()
    axes: Sequence[int | None] = range(len(sizes) - len(shape), len(sizes))
    if isinstance(permutation := properties_of(op).get("permutation_map"), AffineMapAttr):
        axes = [
            x.position if isinstance(x, AffineDimExpr) else None for x in permutation.data.results
        ]
    for axis, lanes in zip(axes, shape, strict=True):
        if axis is not None:
            sizes[axis] = lanes
    return sizes


def is_plain_access(op: Operation) -> bool:
    """Return whether `op` is a load or a store of one element, from memref or from affine."""
    return isinstance(op, memref.LoadOp | memref.StoreOp | affine.LoadOp | affine.StoreOp)


def load_like(store: Operation) -> Operation:
    """Return a new load of the element that `store` writes."""
    stored, *address = store.operands
    kind = affine.LoadOp if isinstance(store, affine.StoreOp) else memref.LoadOp
    properties = {name: x for name, x in store.properties.items() if name == "map"}
    return kind.create(operands=address, result_types=[stored.type], properties=properties)


def store_like(store: Operation, value: SSAValue) -> Operation:
    """Return a new store of `value` to the element that `store` writes."""
    properties = {name: x for name, x in store.properties.items() if name == "map"}
    return type(store).create(operands=[value, *store.operands[1:]], properties=properties)


def register() -> None:
    for kind in (*ACCESSES, memref.LoadOp, memref.StoreOp, vector.LoadOp, vector.StoreOp):
        register_model(kind, LoadOrStoreModel())
    models: dict[str, AccessModel[Operation]] = {
        "memref.copy": CopyModel(),
        "linalg.": LinalgModel(),
        "memref.atomic_rmw memref.generic_atomic_rmw": IndexedModel(True, True),
        "vector.transfer_read vector.maskedload vector.expandload": IndexedModel(True, False),
        "vector.transfer_write vector.maskedstore vector.compressstore": IndexedModel(False, True),
        "memref.dma_start memref.dma_wait affine.dma_start affine.dma_wait": DmaModel(),
    }
    for names, model in models.items():
        for name in names.split():
            register_by_name(name, model)
