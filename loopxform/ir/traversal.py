"""Finds ops and values by where they are in the IR."""

from collections.abc import Iterator

from xdsl.ir import Block, Operation, OpResult, SSAValue


def walk(root: Operation | Block) -> Iterator[Operation]:
    """Yield the ops in the same order as xDSL's `walk`, which is slower on deeply nested ops."""
    stack: list[Operation | None] = [root.first_op if isinstance(root, Block) else root]
    while stack:
        if (op := stack.pop()) is None:
            continue
        if op is not root:
            stack.append(op.next_op)
        yield op
        if op.regions:
            stack += reversed([block.first_op for x in op.regions for block in x.blocks])


def ops_in(block: Block) -> list[Operation]:
    """Return the same as `list(block.ops)`, several times faster."""
    ops, op = list[Operation](), block.first_op
    while op is not None:
        ops.append(op)
        op = op.next_op
    return ops


def body_ops(block: Block) -> list[Operation]:
    """Return the ops of a block, without its terminator."""
    return ops_in(block)[:-1]


def ops_from(first: Operation, last: Operation) -> list[Operation]:
    ops = [first]
    while ops[-1] is not last and (following := ops[-1].next_op):
        ops.append(following)
    return ops


def free_values(op: Operation) -> Iterator[SSAValue]:
    """Yield the values defined outside `op` that it, or an op nested in it, uses."""
    if not op.regions:
        return iter(op.operands)
    return (x for nested in walk(op) for x in nested.operands if not is_defined_in(x, op))


def ancestors(op: Operation) -> list[tuple[Operation, Operation]]:
    """Return each op around `op`, outermost first, with its child on the way to `op`."""
    pairs: list[tuple[Operation, Operation]] = []
    while parent := op.parent_op():
        pairs.append((parent, op))
        op = parent
    return pairs[::-1]


def is_defined_in(value: SSAValue, op: Operation) -> bool:
    """Return whether `value` is defined in one of the regions of `op`."""
    return not (isinstance(value, OpResult) and value.op is op) and op.is_ancestor(value.owner)


def enclosing_symbol(op: Operation) -> Operation:
    while (parent := op.parent_op()) is not None:
        op = parent
        if op.get_attr_or_prop("sym_name") is not None:
            break
    return op
