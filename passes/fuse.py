"""`fuse`: see `docs/passes/fuse.md`."""

from dataclasses import dataclass

from loopxform.driver import TransformPass, TransformPattern
from loopxform.driver.documenting import documented_by
from loopxform.transforms import fuse
from loopxform.transforms.fuse import Fuse

__all__ = ["FuseLoops", "FusePass"]


@documented_by(fuse)
@dataclass(frozen=True, kw_only=True)
class FuseLoops(Fuse, TransformPattern):
    """Fuses the matched loop with the loops that follow it."""


@documented_by(fuse)
@dataclass(frozen=True, kw_only=True)
class FusePass(Fuse, TransformPass):
    """Fuses consecutive loops, and can shift them to respect dependences."""

    name = "fuse"
