"""`interchange`: see `docs/passes/interchange.md`."""

from dataclasses import dataclass

from loopxform.driver import TransformPass, TransformPattern
from loopxform.driver.documenting import documented_by
from loopxform.transforms import interchange
from loopxform.transforms.interchange import Interchange

__all__ = ["InterchangeLoops", "InterchangePass"]


@documented_by(interchange)
@dataclass(frozen=True, kw_only=True)
class InterchangeLoops(Interchange, TransformPattern):
    """Reorders the loops of the perfect nest that starts at the matched loop."""


@documented_by(interchange)
@dataclass(frozen=True, kw_only=True)
class InterchangePass(Interchange, TransformPass):
    """Reorders the loops of each perfect nest, where dependences allow."""

    name = "interchange"
