"""Prepares a matrix product for an accelerator that has a DMA engine and a small local memory.

Run it as `python examples/accelerator.py examples/product.mlir`. `docs/accelerator-guide.md`
explains each step.
"""

import sys
from collections.abc import Callable
from pathlib import Path

from xdsl.context import Context
from xdsl.dialects import affine, arith, builtin, func
from xdsl.ir import Operation, SSAValue
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def

from loopxform.models import AccessModel, Box, Loop, register_model
from loopxform.syntax import parse_module, print_module
from loopxform.transforms import (
    coalesce,
    find_loop,
    generate_copies,
    multi_buffer,
    software_pipeline,
    tile,
)

LOCAL_SPACE, LOCAL_BYTES = 1, 8192


@irdl_op_definition
class DmaOp(IRDLOperation):
    """Copies a memref to another one of the same shape."""

    name = "accel.dma"
    source = operand_def()
    target = operand_def()

    def __init__(self, source: SSAValue, target: SSAValue) -> None:
        super().__init__(operands=[source, target])


class DmaModel(AccessModel[DmaOp]):
    def boxes(self, op: DmaOp) -> list[Box]:
        return [Box(op.source), Box(op.target, is_write=True, overwrites=True)]


register_model(DmaOp, DmaModel())


def offload(module: Operation, copy: Callable[[SSAValue, SSAValue], Operation] = DmaOp) -> Loop:
    """Transform the product in `module`, and return the kernel of the pipeline."""
    tiles, _points = tile(find_loop(module, "i"), sizes=(16, 16, 16))
    # With one loop over all tiles, the pipeline does not drain at the end of each row of tiles.
    merged = coalesce(tiles[0], depth=3)
    # The next step doubles the local buffers, so they may take only half of the memory here.
    generate_copies(merged, memory_space=LOCAL_SPACE, max_bytes=LOCAL_BYTES // 2, copy=copy)
    multi_buffer(merged, factor=2)
    return software_pipeline(merged, stages=2)


if __name__ == "__main__":
    ctx = Context()
    for dialect in (affine.Affine, arith.Arith, builtin.Builtin, func.Func):
        ctx.load_dialect(dialect)
    module = parse_module(ctx, Path(sys.argv[1]).read_text(encoding="utf-8"))
    offload(module)
    print(print_module(module))
