"""`parallelize`: see `docs/passes/parallelize.md`."""

from dataclasses import dataclass

from loopxform.driver import TransformPass, TransformPattern
from loopxform.driver.documenting import documented_by
from loopxform.transforms import parallelize
from loopxform.transforms.parallelize import Parallelize

__all__ = ["ParallelizeLoop", "ParallelizePass"]


@documented_by(parallelize)
@dataclass(frozen=True, kw_only=True)
class ParallelizeLoop(Parallelize, TransformPattern):
    """Makes the matched loop parallel if its iterations are independent."""


@documented_by(parallelize)
@dataclass(frozen=True, kw_only=True)
class ParallelizePass(Parallelize, TransformPass):
    """Makes each loop parallel if its iterations are independent."""

    name = "parallelize"
