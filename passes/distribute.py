"""`distribute`: see `docs/passes/distribute.md`."""

from dataclasses import dataclass

from loopxform.driver import TransformPass, TransformPattern
from loopxform.driver.documenting import documented_by
from loopxform.transforms import distribute
from loopxform.transforms.distribute import Distribute

__all__ = ["DistributeLoop", "DistributePass"]


@documented_by(distribute)
@dataclass(frozen=True, kw_only=True)
class DistributeLoop(Distribute, TransformPattern):
    """Splits the matched loop into as many loops as its dependences allow."""


@documented_by(distribute)
@dataclass(frozen=True, kw_only=True)
class DistributePass(Distribute, TransformPass):
    """Splits each loop into as many loops as its dependences allow."""

    name = "distribute"
