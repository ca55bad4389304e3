"""`normalize-loops`: see `docs/passes/normalize-loops.md`."""

from dataclasses import dataclass

from loopxform.driver import TransformPass, TransformPattern
from loopxform.driver.documenting import documented_by
from loopxform.transforms import normalize
from loopxform.transforms.normalize import Normalize

__all__ = ["NormalizeLoop", "NormalizeLoopsPass"]


@documented_by(normalize)
@dataclass(frozen=True, kw_only=True)
class NormalizeLoop(Normalize, TransformPattern):
    """Makes the matched loop count from 0 in steps of 1."""


@documented_by(normalize)
@dataclass(frozen=True, kw_only=True)
class NormalizeLoopsPass(Normalize, TransformPass):
    """Makes every loop count from 0 in steps of 1."""

    name = "normalize-loops"
