"""What an op is, to a pass. `docs/extending.md` shows how to describe your own."""

from ..trip_count import Bounds
from .loop_like import Loop, LoopLikeModel, Slot
from .region_branch import Edge, RegionBranchModel
from .registry import edges_of, loop_of, register_model

__all__ = [
    "Bounds",
    "Edge",
    "Loop",
    "LoopLikeModel",
    "RegionBranchModel",
    "Slot",
    "edges_of",
    "loop_of",
    "register_model",
]
