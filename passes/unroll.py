"""`unroll`: see `docs/passes/unroll.md`."""

from dataclasses import dataclass

from loopxform.driver import TransformPass, TransformPattern
from loopxform.driver.documenting import documented_by
from loopxform.transforms import unroll
from loopxform.transforms.unroll import Unroll

__all__ = ["UnrollLoop", "UnrollPass"]


@documented_by(unroll)
@dataclass(frozen=True, kw_only=True)
class UnrollLoop(Unroll, TransformPattern):
    """Unrolls the matched loop, fully or by a factor."""


@documented_by(unroll)
@dataclass(frozen=True, kw_only=True)
class UnrollPass(Unroll, TransformPass):
    """Unrolls innermost loops, fully or by a factor."""

    name = "unroll"
