"""Finds the values that a value is computed from.

This only guides the search for inputs, and never decides whether two runs differ.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from xdsl.dialects import cf, func
from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Block, BlockArgument, Operation, SSAValue
from xdsl.utils.hints import isa

from ...ir.expressions import Index, IndexExpr
from ...models import loop_of
from ...models.registry import access_of, edges_of
from ...verifier.calls import Calls


class Flow:
    """The data flow between values.

    A memref represents its shape or, with `through_memory`, its contents.
    """

    def __init__(self, ops: Sequence[Operation], through_memory: bool = False) -> None:
        self._sources = defaultdict[SSAValue, list[SSAValue]](list)
        self._users = defaultdict[SSAValue, list[SSAValue]](list)
        calls = Calls()
        for op in ops:
            for source, target in _links(op, calls, through_memory):
                self._sources[target].append(source)
                self._users[source].append(target)

    def behind(self, values: Iterable[SSAValue]) -> set[SSAValue]:
        return _closure(values, self._sources)

    def ahead_of(self, values: Iterable[SSAValue]) -> set[SSAValue]:
        return _closure(values, self._users)


def values_in(indices: Iterable[Index]) -> list[SSAValue]:
    return [value for index in indices for value in IndexExpr.of(index).values()]


def _closure(start: Iterable[SSAValue], links: Mapping[SSAValue, list[SSAValue]]) -> set[SSAValue]:
    seen = set(start)
    pending = list(seen)
    while pending:
        new = set(links.get(pending.pop(), ())) - seen
        seen |= new
        pending += new
    return seen


def _links(
    op: Operation, calls: Calls, through_memory: bool
) -> Iterator[tuple[SSAValue, SSAValue]]:
    if loop := loop_of(op):
        for index, x in zip(loop.induction_variables, loop.ranges, strict=True):
            yield from ((value, index) for value in values_in([x.lower, x.upper, x.step]))
    for edge in edges_of(op) or ():
        yield from zip(edge.operands, edge.inputs, strict=False)
    for block, operands in _jumps(op):
        yield from zip(operands, block.args, strict=False)
    if isinstance(op, func.CallOp):
        callee = calls.lookup(op, op.callee)
        if isinstance(callee, func.FuncOp) and callee.body.first_block:
            yield from zip(op.operands, callee.body.first_block.args, strict=False)
            for end in (x for x in callee.walk() if isinstance(x, func.ReturnOp)):
                yield from zip(end.operands, op.results, strict=False)
    elif access := access_of(op):
        if through_memory or _is_a_variable(access.memref):
            yield from ((access.memref, result) for result in op.results)
            if access.stored and _is_a_variable(access.memref):
                yield access.stored, access.memref
    elif op.name == "memref.extract_aligned_pointer_as_index":
        return
    elif not op.regions and not (through_memory and op.name == "memref.dim"):
        yield from ((operand, result) for operand in op.operands for result in op.results)
    if op.name == "arith.cmpi":
        # The counter of a lowered loop depends on the limit that it is compared with.
        for counter, limit in (op.operands, op.operands[::-1]):
            if _is_passed_around(counter):
                yield limit, counter


def _jumps(op: Operation) -> list[tuple[Block, Sequence[SSAValue]]]:
    if isinstance(op, cf.ConditionalBranchOp):
        return [(op.then_block, op.then_arguments), (op.else_block, op.else_arguments)]
    return [(op.successor, op.operands)] if isinstance(op, cf.BranchOp) else []


def _is_a_variable(memref: SSAValue) -> bool:
    """Return whether `memref` is a one-element allocation, in which front ends keep scalars."""
    type, owner = memref.type, memref.owner
    is_allocation = isinstance(owner, Operation) and owner.name.startswith("memref.alloc")
    return is_allocation and isa(type, MemRefType) and set(type.get_shape()) <= {1}


def _is_passed_around(value: SSAValue) -> bool:
    if not isinstance(value, BlockArgument) or (owner := value.block.parent_op()) is None:
        return False
    return owner.name == "scf.while" or value.block.first_use is not None
