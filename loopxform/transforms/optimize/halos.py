"""Keeps LLVM from exploiting the out-of-bounds subscripts by which stencils read their halos."""

from ...analysis.memory.effects import effects_of
from ...analysis.memory.elements import leaves_its_memref
from ...ir.views import source_of
from ...models.ranges import Ranges
from ..fold_subviews import FoldSubviews
from .nest import Nest


def fold_halos(nest: Nest) -> None:
    """Fold the subviews of each loop that accesses elements outside one of them.

    MLIR lowers a negative subscript to poison. That goes unnoticed in the nest as it was written,
    but LLVM acts on it once a transform has given the first row a loop of its own.
    """
    for root in nest.outermost_loops():
        for access in (x.access for x in effects_of(root) if x.access):
            if source_of(access.memref) is None:
                continue
            known = Ranges(access.op)
            subscripts = list(map(known.exact, access.subscripts))
            if leaves_its_memref(access.memref, subscripts, subscripts, known, first_axis=0):
                nest.apply(FoldSubviews(), root)
                break
