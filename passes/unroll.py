"""`unroll`: see `docs/passes/unroll.md`."""

from dataclasses import dataclass

from loopxform.driver import TransformPass, TransformPattern
from loopxform.transforms.unroll import Unroll

__all__ = ["UnrollLoop", "UnrollPass"]


@dataclass(frozen=True, kw_only=True)
class UnrollLoop(Unroll, TransformPattern):
    """Repeats the body of a loop."""


@dataclass(frozen=True, kw_only=True)
class UnrollPass(Unroll, TransformPass):
    """Unrolls innermost loops, fully or by a factor."""

    name = "unroll"
