"""Models of the loads and stores of memref, affine and vector."""

from xdsl.dialects import memref, vector
from xdsl.dialects.builtin import MemRefType, VectorType
from xdsl.ir import Operation
from xdsl.utils.hints import isa

from ..ir.affine_maps import ACCESSES, applied_maps
from ..ir.expressions import Index
from .access import Access, AccessModel
from .registry import register_model


class LoadOrStoreModel(AccessModel[Operation]):
    """The operands are the value, for a store; then the memref; then the indices."""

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


def register() -> None:
    for kind in (*ACCESSES, memref.LoadOp, memref.StoreOp, vector.LoadOp, vector.StoreOp):
        register_model(kind, LoadOrStoreModel())
