"""`split`: see `docs/passes/split.md`."""

from dataclasses import dataclass

from loopxform.driver import TransformPass, TransformPattern
from loopxform.driver.documenting import documented_by
from loopxform.transforms import split
from loopxform.transforms.split import Split

__all__ = ["SplitLoop", "SplitPass"]


@documented_by(split)
@dataclass(frozen=True, kw_only=True)
class SplitLoop(Split, TransformPattern):
    """Cuts the range of the matched loop into consecutive loops."""


@documented_by(split)
@dataclass(frozen=True, kw_only=True)
class SplitPass(Split, TransformPass):
    """Cuts the range of a loop into parts, and folds the tests on its index."""

    name = "split"
