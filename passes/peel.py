"""`peel`: see `docs/passes/peel.md`."""

from dataclasses import dataclass

from loopxform.driver import TransformPass, TransformPattern
from loopxform.driver.documenting import documented_by
from loopxform.transforms import peel
from loopxform.transforms.peel import Peel

__all__ = ["PeelLoop", "PeelPass"]


@documented_by(peel)
@dataclass(frozen=True, kw_only=True)
class PeelLoop(Peel, TransformPattern):
    """Splits the partial step, or the first trip, off a loop."""


@documented_by(peel)
@dataclass(frozen=True, kw_only=True)
class PeelPass(Peel, TransformPass):
    """Splits the partial step, or the first trip, off every loop."""

    name = "peel"
