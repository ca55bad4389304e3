"""`hoist-invariants`: see `docs/passes/hoist-invariants.md`."""

from dataclasses import dataclass

from loopxform.driver import TransformPass, TransformPattern
from loopxform.driver.documenting import documented_by
from loopxform.transforms import hoist_invariants
from loopxform.transforms.hoist import Hoist

__all__ = ["HoistInvariants", "HoistInvariantsPass"]


@documented_by(hoist_invariants)
@dataclass(frozen=True, kw_only=True)
class HoistInvariants(Hoist, TransformPattern):
    """Moves loop-invariant ops out of the matched loop and its inner loops."""


@documented_by(hoist_invariants)
@dataclass(frozen=True, kw_only=True)
class HoistInvariantsPass(Hoist, TransformPass):
    """Moves loop-invariant ops as far out of their loops as possible."""

    name = "hoist-invariants"
