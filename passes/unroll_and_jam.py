"""`unroll-and-jam`: see `docs/passes/unroll-and-jam.md`."""

from dataclasses import dataclass

from loopxform.driver import TransformPass, TransformPattern
from loopxform.driver.documenting import documented_by
from loopxform.transforms import unroll_and_jam
from loopxform.transforms.jam import UnrollAndJam

__all__ = ["UnrollAndJamLoop", "UnrollAndJamPass"]


@documented_by(unroll_and_jam)
@dataclass(frozen=True, kw_only=True)
class UnrollAndJamLoop(UnrollAndJam, TransformPattern):
    """Unrolls the matched loop, and fuses the copies of its inner loops."""


@documented_by(unroll_and_jam)
@dataclass(frozen=True, kw_only=True)
class UnrollAndJamPass(UnrollAndJam, TransformPass):
    """Unrolls outer loops, and fuses the copies of their inner loops."""

    name = "unroll-and-jam"
