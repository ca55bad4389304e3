"""`privatize`: see `docs/passes/privatize.md`."""

from dataclasses import dataclass

from loopxform.driver import TransformPass, TransformPattern
from loopxform.driver.documenting import documented_by
from loopxform.transforms import privatize
from loopxform.transforms.privatize import Privatize

__all__ = ["PrivatizeLoop", "PrivatizePass"]


@documented_by(privatize)
@dataclass(frozen=True, kw_only=True)
class PrivatizeLoop(Privatize, TransformPattern):
    """Gives each iteration of the matched loop its own scratch buffers."""


@documented_by(privatize)
@dataclass(frozen=True, kw_only=True)
class PrivatizePass(Privatize, TransformPass):
    """Gives each iteration its own copy of a scratch scalar or array."""

    name = "privatize"
