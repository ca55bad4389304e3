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
    """Splits a partial last iteration, or the first one, off the matched loop."""


@documented_by(peel)
@dataclass(frozen=True, kw_only=True)
class PeelPass(Peel, TransformPass):
    """Splits a partial last iteration, or the first one, off each loop."""

    name = "peel"
