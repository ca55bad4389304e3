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
    """Splits a loop into as many as its dependences allow."""


@documented_by(distribute)
@dataclass(frozen=True, kw_only=True)
class DistributePass(Distribute, TransformPass):
    """Splits every loop into as many as its dependences allow."""

    name = "distribute"
