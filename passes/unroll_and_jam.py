"""`unroll-and-jam`: see `docs/passes/unroll-and-jam.md`."""

from dataclasses import dataclass

from loopxform.driver import TransformPass, TransformPattern
from loopxform.transforms.jam import UnrollAndJam

__all__ = ["UnrollAndJamLoop", "UnrollAndJamPass"]


@dataclass(frozen=True, kw_only=True)
class UnrollAndJamLoop(UnrollAndJam, TransformPattern):
    """Unrolls a loop, and merges the copies of the loops in it."""


@dataclass(frozen=True, kw_only=True)
class UnrollAndJamPass(UnrollAndJam, TransformPass):
    """Unrolls outer loops and jams the inner ones, where dependences allow."""

    name = "unroll-and-jam"
