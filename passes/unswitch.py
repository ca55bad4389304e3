"""`unswitch`: see `docs/passes/unswitch.md`."""

from dataclasses import dataclass

from loopxform.driver import TransformPass, TransformPattern
from loopxform.driver.documenting import documented_by
from loopxform.transforms import unswitch
from loopxform.transforms.unswitch import Unswitch

__all__ = ["UnswitchLoop", "UnswitchPass"]


@documented_by(unswitch)
@dataclass(frozen=True, kw_only=True)
class UnswitchLoop(Unswitch, TransformPattern):
    """Moves branches on loop-invariant conditions out of the matched loop."""


@documented_by(unswitch)
@dataclass(frozen=True, kw_only=True)
class UnswitchPass(Unswitch, TransformPass):
    """Moves branches on loop-invariant conditions out of their loops."""

    name = "unswitch"
