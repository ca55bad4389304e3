"""`parallel-to-for`: see `docs/passes/parallel-to-for.md`."""

from dataclasses import dataclass

from loopxform.driver import TransformPass, TransformPattern
from loopxform.driver.documenting import documented_by
from loopxform.transforms import parallel_to_for
from loopxform.transforms.parallel_to_for import ParallelToFor

__all__ = ["ParallelLoopToFor", "ParallelToForPass"]


@documented_by(parallel_to_for)
@dataclass(frozen=True, kw_only=True)
class ParallelLoopToFor(ParallelToFor, TransformPattern):
    """Turns the matched parallel loop into a nest of sequential loops."""


@documented_by(parallel_to_for)
@dataclass(frozen=True, kw_only=True)
class ParallelToForPass(ParallelToFor, TransformPass):
    """Turns each parallel loop into a nest of sequential loops."""

    name = "parallel-to-for"
