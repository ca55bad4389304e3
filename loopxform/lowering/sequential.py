"""Describes how to build the sequential form of each kind of parallel loop."""

from dataclasses import dataclass

from xdsl.dialects import scf
from xdsl.ir import Block, SSAValue

from ..ir.affine_parallel import reductions_of
from ..ir.builder import Emitter
from ..ir.refusal import Refusal
from ..models import Loop, LoopBuilder
from ..models.affine import AFFINE
from ..models.scf import ForModel
from .affine import combiner_region, identity_value, why_not_lowerable


@dataclass(frozen=True)
class Sequential:
    loop: Loop
    builder: LoopBuilder

    def reductions(self, edit: Emitter) -> tuple[list[SSAValue], list[Block]]:
        """Return the init of each reduction, and the block that combines two of its values."""
        op, end = self.loop.op, self.loop.body.last_op
        if isinstance(op, scf.ParallelOp):
            assert end is not None
            return list(op.initVals), [region.block for region in end.regions]
        if not op.results:
            return [], []
        kinds = list(zip(reductions_of(op) or (), op.result_types, strict=True))
        inits = [identity_value(edit, *kind) for kind in kinds]
        return inits, [combiner_region(edit, *kind).block for kind in kinds]


def sequential_builder(parallel: LoopBuilder) -> LoopBuilder:
    """Return a builder of sequential loops, which are affine if those of `parallel` are."""
    return AFFINE if parallel.is_affine else ForModel()


def sequential_form(loop: Loop) -> Sequential | Refusal:
    """Return the sequential form of the loop, or the reason why it has none."""
    if loop.op.name == "affine.parallel":
        return why_not_lowerable([loop.op]) or Sequential(loop, AFFINE)
    if loop.op.name in ("scf.forall", "scf.parallel"):
        return Sequential(loop, ForModel())
    return Refusal(f"{loop.op.name} has no known sequential form")
