"""Merges inputs that always hold the same value."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

from xdsl.dialects import affine, arith
from xdsl.ir import Operation, OpResult, SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from loopxform.driver.documenting import documented_by
from loopxform.driver.patterns import AimedPattern
from loopxform.ir.editing import replace_values
from loopxform.ir.names import names_of

from .flow import Flow


@documented_by()
@dataclass(frozen=True, kw_only=True)
class MergeDuplicateInputs(AimedPattern):
    """Replaces an iter_arg, block argument or result with an earlier one that always equals it.

        for iter_args(%a = %x, %b = %x) {          for iter_args(%a = %x, %b = %x) {
          use(%a, %b)                       ->       use(%a, %a)
          yield %a + 1, %b + 1                       yield %a + 1, %a + 1
        }                                          }

    `RemoveDeadInputs` can then remove the one that is no longer used.
    """

    def rewrite_op(self, op: Operation, rewriter: PatternRewriter) -> None:
        flow = Flow.of(op)
        if flow is None or all(len(edge.inputs) < 2 for edge in flow.edges):
            return
        if not self.admits(op, rewriter):
            return
        classes = _equal_values(flow)
        first: dict[int, SSAValue] = {}
        replacements = {
            input: original
            for input in flow.feeders
            if (original := first.setdefault(classes[input], input)) is not input
            and input.first_use is not None
        }
        if replacements:
            self.done(op, f"merged the duplicate {names_of(replacements)}")
            replace_values(rewriter, replacements)


def _equal_values(flow: Flow) -> dict[SSAValue, int]:
    """Number the values so that two with the same number are always equal.

    This covers the inputs of the op and of the ops in it, and the arithmetic that feeds them.
    """
    blocks = set(flow.op.walk_blocks())
    operands: dict[SSAValue, Sequence[SSAValue]] = dict(flow.nested_feeders())
    kinds: dict[SSAValue, Hashable] = {x: (x.owner, x.type) for x in operands}
    stack = [operand for feeders in operands.values() for operand in feeders]
    while stack:
        if (value := stack.pop()) in kinds:
            continue
        kinds[value], operands[value] = value, ()
        if not isinstance(value, OpResult) or (op := value.op).attributes:
            continue
        is_arithmetic = op.name.startswith("arith.") or isinstance(op, affine.ApplyOp)
        if isinstance(op, arith.ConstantOp) or (is_arithmetic and op.parent in blocks):
            # Compare the attributes themselves, because two different floats may print alike.
            properties = frozenset(op.properties.items())
            kinds[value] = (op.name, value.index, value.type, properties)
            operands[value] = op.operands[:]
            stack += op.operands
    return _refine(kinds, operands)


def _refine(
    kinds: Mapping[SSAValue, Hashable], operands: Mapping[SSAValue, Sequence[SSAValue]]
) -> dict[SSAValue, int]:
    """Group the values by kind, then split each group until its members have equal operands.

    Starting from the assumption that values are equal finds cycles, in which one pair is equal only
    because another is. The largest part of a split group keeps its number, so each value is
    renumbered at most log n times.
    """
    numbers: dict[Hashable, int] = {}
    classes = {value: numbers.setdefault(kind, len(numbers)) for value, kind in kinds.items()}
    members: list[set[SSAValue]] = [set() for _ in numbers]
    users: defaultdict[SSAValue, list[SSAValue]] = defaultdict(list)
    for value, number in classes.items():
        members[number].add(value)
        for operand in operands[value]:
            users[operand].append(value)

    unsettled = set(classes)
    while unsettled:
        splits: defaultdict[int, dict[tuple[int, ...], set[SSAValue]]] = defaultdict(dict)
        for value in unsettled:
            signature = tuple(classes[operand] for operand in operands[value])
            splits[classes[value]].setdefault(signature, set()).add(value)
        unsettled = set[SSAValue]()
        for number, by_signature in splits.items():
            parts = list(by_signature.values())
            for part in parts:
                members[number] -= part
            *moved, members[number] = sorted([*parts, members[number]], key=len)
            for part in filter(None, moved):
                classes.update(dict.fromkeys(part, len(members)))
                members.append(part)
                unsettled.update(user for value in part for user in users[value])
    return classes
