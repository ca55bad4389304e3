"""Edits of the IR that, unlike xDSL's own, take linear time and keep names and locations."""

import re
from collections.abc import Iterable, Mapping, Sequence

from xdsl.ir import Attribute, Block, BlockArgument, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint

from .mlir_traits import inherent_names
from .traversal import ops_in

_NUMERIC_SUFFIXES = re.compile(r"(_\d+)+$")


def inherit_attributes(new: Operation, attributes: Mapping[str, Attribute]) -> None:
    """Give `new` the attributes of the op that it replaces, except any that it would interpret.

    For example, `unsignedCmp` means nothing on an `scf.while`, but makes an `scf.for` unsigned.
    """
    if attributes:
        own = inherent_names(new)
        new.attributes = {k: v for k, v in attributes.items() if k not in own} | new.attributes


def replace_values(rewriter: PatternRewriter, replacements: Mapping[SSAValue, SSAValue]) -> None:
    """Replace the uses of many values at once. One by one, a long yield takes quadratic time."""
    users: dict[Operation, None] = {}
    for old, new in replacements.items():
        if new.name_hint is None:
            new.name_hint = old.name_hint
        users.update((use.operation, None) for use in old.uses)
    for user in users:
        user.operands = [replacements.get(operand, operand) for operand in user.operands]
        rewriter.notify_op_modified(user)


def replace_op(rewriter: PatternRewriter, op: Operation, results: Sequence[SSAValue]) -> None:
    """Replace the results of `op` with the existing values `results`, and erase `op`."""
    rewriter.handle_operation_replacement(op, results)
    replace_values(rewriter, dict(zip(op.results, results, strict=True)))
    rewriter.erase(op)


def move_ops(rewriter: PatternRewriter, ops: Iterable[Operation], point: InsertPoint) -> None:
    for op in list(ops):
        op.detach()
        rewriter.insert(op, point)


def split_block(op: Operation, rewriter: PatternRewriter) -> tuple[Block, Block]:
    """Split the block after `op`. The second part gets an argument for each result of `op`.

    The shorter part moves, so that splitting one block many times takes linear time.
    """
    block = op.parent
    assert block is not None
    assert block.parent is not None
    earlier, later = op.prev_op, op.next_op
    while earlier and later:
        earlier, later = earlier.prev_op, later.next_op
    # An entry block must stay the first part, as its arguments belong to a function or a loop.
    if later is None or block.prev_block is None:
        head, tail = block, Block()
        block.parent.insert_block_after(tail, head)
        while op.next_op:
            tail.add_op(head.detach_op(op.next_op))
    else:
        head, tail = block_like(block.args), block
        head.name_hint, tail.name_hint = block.name_hint, None
        block.parent.insert_block_before(head, tail)
        while (first := tail.first_op) and op.parent is tail:
            head.add_op(tail.detach_op(first))
        for use in list(tail.uses):
            use.operation.successors[use.index] = head
        replace_values(rewriter, dict(zip(tail.args, head.args, strict=True)))
        for argument in reversed(tail.args):
            tail.erase_arg(argument)
    for position, type in enumerate(op.result_types):
        tail.insert_arg(type, position, op.location)
    return head, tail


def block_like(values: Sequence[SSAValue]) -> Block:
    """Return an empty block with an argument for each value, of its type, name and location."""
    block = Block(arg_types=[value.type for value in values])
    for argument, value in zip(block.args, values, strict=True):
        argument.name_hint = value.name_hint
        if isinstance(value, BlockArgument):
            argument.location = value.location
    return block


def drop_name_suffixes(function: Operation) -> None:
    """Remove suffixes such as `_1` from the name hints in `function`.

    Rewrites repeat names, and xDSL prints a second `%i` as `%i_1` even if that name is taken.
    """
    stack = list(function.regions)
    while stack:
        for block in stack.pop().blocks:
            values: list[SSAValue] = list(block.args)
            for op in ops_in(block):
                values += op.results
                if op.regions and op.get_attr_or_prop("sym_name") is None:
                    stack += op.regions
            for value in values:
                if (name := value.name_hint) and name[-1].isdigit() and "_" in name:
                    value.name_hint = _NUMERIC_SUFFIXES.sub("", name) or None
