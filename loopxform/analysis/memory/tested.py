"""Finds the buffers that a run-time test has shown not to overlap.

    %apart = arith.andi ... {loopxform.disjoint = "f"}    // computed from the pointers of %a and %b
    scf.if %apart { here, %a and %b do not overlap }

An op that loses the attribute only makes the analysis more cautious. The attribute holds the name
of the function, and counts only there: once the function is inlined, MLIR may replace the pointer
of a subview by that of its source, of which the test has covered only a part.
"""

from collections.abc import Iterator
from typing import TypeAlias

from xdsl.dialects import arith, memref, scf
from xdsl.ir import Operation, SSAValue

from ...ir.integers import constant_of
from ...ir.traversal import ancestors, enclosing_symbol
from .buffers import Buffer

DISJOINT = "loopxform.disjoint"
"""Marks an i1 that is true only if two buffers have no byte in common."""
DISTINCT_ELEMENTS = "loopxform.distinct_elements"
"""Marks an i1 that is true only if the strides of a buffer give each element its own address."""

PairKey: TypeAlias = frozenset[object]


def key_of(a: Buffer, b: Buffer) -> PairKey:
    return frozenset((a.identity, b.identity))


def tested_pairs(at: Operation) -> set[PairKey]:
    """Return the pairs that are apart whenever `at` runs. A buffer may be paired with itself."""
    return {
        key
        for branch, child in ancestors(at)
        if isinstance(branch, scf.IfOp)
        for op in _true_ops(branch.cond, child.parent_region() is branch.true_region)
        if (key := _pair_tested_by(op))
    }


def _true_ops(condition: SSAValue, holds: bool) -> Iterator[Operation]:
    """Yield ops whose result is true if `condition` has the value `holds`."""
    pending, seen = [(condition, holds)], set[tuple[SSAValue, bool]]()
    while pending:
        value, holds = fact = pending.pop()
        if fact in seen or not isinstance(op := value.owner, Operation):
            continue
        seen.add(fact)
        if holds:
            yield op
        if isinstance(op, arith.XOrIOp) and constant_of(op.rhs):
            pending.append((op.lhs, not holds))
        elif isinstance(op, arith.AndIOp if holds else arith.OrIOp) or (
            holds and isinstance(op, arith.SelectOp) and constant_of(op.rhs) == 0
        ):
            pending += ((operand, holds) for operand in op.operands[:2])


def _pair_tested_by(op: Operation) -> PairKey | None:
    for mark, reader, count in (
        (DISJOINT, memref.ExtractAlignedPointerAsIndexOp, 2),
        (DISTINCT_ELEMENTS, memref.ExtractStridedMetaDataOp, 1),
    ):
        name = op.attributes.get(mark)
        if name is not None and name == enclosing_symbol(op).get_attr_or_prop("sym_name"):
            # A view is not followed to its buffer, so it matches no buffer.
            read = (x.operands[0] for x in _inputs(op) if isinstance(x, reader))
            key = frozenset(Buffer(x, frozenset()).identity for x in read)
            return key if len(key) == count else None
    return None


def _inputs(result: Operation) -> set[Operation]:
    """Return the ops from which `result` is computed through arith ops."""
    pending, found = [result], set[Operation]()
    while pending:
        for operand in pending.pop().operands:
            if isinstance(op := operand.owner, Operation) and op not in found:
                found.add(op)
                if op.name.startswith("arith."):
                    pending.append(op)
    return found
