"""`fold-subviews`: see `docs/passes/fold-subviews.md`."""

from dataclasses import dataclass

from loopxform.driver import TransformPass, TransformPattern
from loopxform.driver.documenting import documented_by
from loopxform.transforms import fold_subviews
from loopxform.transforms.fold_subviews import FoldSubviews

__all__ = ["FoldSubviewsInLoop", "FoldSubviewsPass"]


@documented_by(fold_subviews)
@dataclass(frozen=True, kw_only=True)
class FoldSubviewsInLoop(FoldSubviews, TransformPattern):
    """Folds subviews into the loads and stores of the matched loop."""


@documented_by(fold_subviews)
@dataclass(frozen=True, kw_only=True)
class FoldSubviewsPass(FoldSubviews, TransformPass):
    """Makes the loads and stores in loops index the sources of their subviews."""

    name = "fold-subviews"
