"""Builds the parallel loop that takes the place of a sequential one."""

from collections.abc import Sequence

from xdsl.dialects import affine, scf
from xdsl.dialects.builtin import ArrayAttr
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint

from ..ir.builder import Emitter
from ..ir.trip_count import Bounds
from .affine import parallel_properties


def build_affine_parallel(edit: Emitter, at: Operation, bounds: Bounds, body: Block) -> Operation:
    """Build an `affine.parallel` without reductions, which xDSL and MLIR spell incompatibly."""
    operands, properties = parallel_properties(at, [bounds])
    edit.at(InsertPoint.at_end(body)).insert(affine.YieldOp.create())
    op = affine.ParallelOp.create(
        operands=operands,
        properties={**properties, "reductions": ArrayAttr(())},
        regions=[Region(body)],
    )
    return edit.insert(op)


def build_scf_parallel(
    edit: Emitter,
    bounds: Sequence[Sequence[SSAValue]],
    body: Block,
    reductions: Sequence[tuple[SSAValue, SSAValue, Operation]],
) -> Operation:
    """Build an `scf.parallel`.

    Each of `bounds` is a lower bound, an upper bound and a step. Each of `reductions` is an init,
    the value that one iteration contributes, and the op to copy as the combiner.
    """
    regions: list[Region] = []
    for init, _, combiner in reductions:
        block = Block(arg_types=[init.type, init.type])
        inside = edit.at(InsertPoint.at_end(block))
        result = inside.compute(type(combiner), block.args, init.type, dict(combiner.properties))
        inside.insert(scf.ReduceReturnOp(result))
        regions.append(Region(block))
    edit.at(InsertPoint.at_end(body)).insert(scf.ReduceOp([x for _, x, _ in reductions], regions))
    lower, upper, step = zip(*bounds, strict=True)
    return edit.insert(scf.ParallelOp(lower, upper, step, Region(body), [x[0] for x in reductions]))
