"""`forall-to-parallel`: see `docs/passes/forall-to-parallel.md`."""

from dataclasses import dataclass

from loopxform.driver import TransformPass, TransformPattern
from loopxform.driver.documenting import documented_by
from loopxform.transforms import forall_to_parallel
from loopxform.transforms.forall_to_parallel import ForallToParallel

__all__ = ["ForallLoopToParallel", "ForallToParallelPass"]


@documented_by(forall_to_parallel)
@dataclass(frozen=True, kw_only=True)
class ForallLoopToParallel(ForallToParallel, TransformPattern):
    """Turns the matched `scf.forall` into an `scf.parallel`."""


@documented_by(forall_to_parallel)
@dataclass(frozen=True, kw_only=True)
class ForallToParallelPass(ForallToParallel, TransformPass):
    """Turns each `scf.forall` without shared outputs into an `scf.parallel`."""

    name = "forall-to-parallel"
