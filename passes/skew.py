"""`skew`: see `docs/passes/skew.md`."""

from dataclasses import dataclass

from loopxform.driver import TransformPass, TransformPattern
from loopxform.driver.documenting import documented_by
from loopxform.transforms import skew
from loopxform.transforms.skew import Skew

__all__ = ["SkewLoops", "SkewPass"]


@documented_by(skew)
@dataclass(frozen=True, kw_only=True)
class SkewLoops(Skew, TransformPattern):
    """Skews the perfect nest that starts at the matched loop."""


@documented_by(skew)
@dataclass(frozen=True, kw_only=True)
class SkewPass(Skew, TransformPass):
    """Skews each perfect nest for tiling, or turns it into a wavefront."""

    name = "skew"
