"""`fuse`: see `docs/passes/fuse.md`."""

from dataclasses import dataclass

from loopxform.driver import TransformPass, TransformPattern
from loopxform.transforms.fuse import Fuse

__all__ = ["FuseLoops", "FusePass"]


@dataclass(frozen=True, kw_only=True)
class FuseLoops(Fuse, TransformPattern):
    """Fuses the matched loop with those that follow it."""


@dataclass(frozen=True, kw_only=True)
class FusePass(Fuse, TransformPass):
    """Fuses loops over the same range, where their dependences allow."""

    name = "fuse"
