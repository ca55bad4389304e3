"""`forall-to-parallel`: see `docs/passes/parallel-to-for.md`."""

from dataclasses import dataclass

from loopxform.driver import TransformPass, TransformPattern
from loopxform.driver.documenting import documented_by
from loopxform.transforms import forall_to_parallel
from loopxform.transforms.forall_to_parallel import ForallToParallel

__all__ = ["ForallLoopToParallel", "ForallToParallelPass"]


@documented_by(forall_to_parallel)
@dataclass(frozen=True, kw_only=True)
class ForallLoopToParallel(ForallToParallel, TransformPattern):
    """Makes an `scf.parallel` of the matched `scf.forall`."""


@documented_by(forall_to_parallel)
@dataclass(frozen=True, kw_only=True)
class ForallToParallelPass(ForallToParallel, TransformPass):
    """Makes an `scf.parallel` of each `scf.forall` that has no shared outputs."""

    name = "forall-to-parallel"
