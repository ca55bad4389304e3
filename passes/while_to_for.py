"""`while-to-for`: see `docs/passes/while-to-for.md`."""

from dataclasses import dataclass

from loopxform.driver import TransformPass, TransformPattern
from loopxform.driver.documenting import documented_by
from loopxform.transforms import while_to_for
from loopxform.transforms.while_to_for import ToFor

__all__ = ["WhileToFor", "WhileToForPass"]


@documented_by(while_to_for)
@dataclass(frozen=True, kw_only=True)
class WhileToFor(ToFor, TransformPattern):
    """Turns the matched `scf.while` into an `scf.for`, if it counts towards a bound."""


@documented_by(while_to_for)
@dataclass(frozen=True, kw_only=True)
class WhileToForPass(ToFor, TransformPass):
    """Turns each `scf.while` that counts towards a bound into an `scf.for`."""

    name = "while-to-for"
