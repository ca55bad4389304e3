"""Models describe ops to the passes. `docs/extending.md` shows how to describe your own."""

from ..ir.builder import Emitter
from ..ir.expressions import IndexExpr
from ..ir.trip_count import Bounds
from . import affine, forall, memory, scf
from .access import Access, AccessModel, Box
from .loop_builder import LoopBuilder
from .loop_like import Loop, LoopLikeModel, Slot
from .region_branch import Edge, RegionBranchModel
from .registry import edges_of, loop_of, register_model

__all__ = [
    "Access",
    "AccessModel",
    "Bounds",
    "Box",
    "Edge",
    "Emitter",
    "IndexExpr",
    "Loop",
    "LoopBuilder",
    "LoopLikeModel",
    "RegionBranchModel",
    "Slot",
    "edges_of",
    "loop_of",
    "register_model",
]

for _dialect in (scf, affine, forall, memory):
    _dialect.register()
