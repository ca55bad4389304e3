"""Runs a pass on the ops that a pipeline such as `builtin.module(func.func(cse))` names."""

from collections.abc import Generator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import cast

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from ..driver.passes import PatternPass
from ..ir.mlir_traits import is_isolated
from ..ir.names import op_name
from .selective_pass import SelectivePass


def anchored_ops(root: Operation, anchors: Sequence[str], needs_function: bool) -> list[Operation]:
    """Return the ops that a pass runs on. Each anchor names direct children of the one before.

    The first anchor names `root`, and may be left out. As in MLIR, a pass that needs a function
    runs on the functions directly in any other op.
    """
    ops = [root]
    for anchor in anchors[1:] if anchors and _matches(root, anchors[0]) else anchors:
        ops = [child for op in ops for child in _children(op, anchor)]
    if needs_function:
        nested = ([op] if _matches(op, "func.func") else _children(op, "func.func") for op in ops)
        return [function for functions in nested for function in functions]
    return ops


def _matches(op: Operation, anchor: str) -> bool:
    return is_isolated(op) if anchor == "any" else op_name(op) == anchor


def _children(op: Operation, anchor: str) -> list[Operation]:
    blocks = (block for region in op.regions for block in region.blocks)
    return [child for block in blocks for child in block.ops if _matches(child, anchor)]


def apply_within(action: ModulePass, ctx: Context, root: ModuleOp, ops: list[Operation]) -> None:
    """Apply `action` to `ops`, which are `root` or ops inside it."""
    if ops == [root]:
        action.apply(ctx, root)
    elif isinstance(action, SelectivePass):
        # A run from the root also offers the functions themselves to the pass.
        replace(action, within=frozenset(ops)).apply(ctx, root)
    else:
        for op in ops:
            if isinstance(op, ModuleOp) or isinstance(action, PatternPass):
                action.apply(ctx, cast(ModuleOp, op))
            else:
                with in_own_module(op) as wrapper:
                    action.apply(ctx, wrapper)


@contextmanager
def in_own_module(op: Operation) -> Generator[ModuleOp]:
    """Wrap `op` in a module for a while, because xDSL's passes can run only on a module."""
    Rewriter.insert_op(module := ModuleOp([]), InsertPoint.before(op))
    op.detach()
    module.body.block.add_op(op)
    try:
        yield module
    finally:
        Rewriter.inline_block(module.body.block, InsertPoint.before(module))
        Rewriter.erase_op(module)
