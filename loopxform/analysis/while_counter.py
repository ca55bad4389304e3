"""Finds the counter of an `scf.while`.

The counter is a loop-carried value that the condition compares with a bound, and that each
iteration advances by a step.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects import arith, scf
from xdsl.ir import BlockArgument, Operation, SSAValue

from ..ir.arithmetic import predicate_of
from ..ir.expressions import Index, IndexExpr
from ..ir.integers import INDEX, Int, constant_of, is_integer, limits, width_of
from ..ir.intervals import by_definition, interval_of
from ..ir.names import name_of
from ..ir.refusal import Refusal
from ..ir.trip_count import Bounds
from ..models.ranges import Ranges
from .invariance import invariant_ops
from .memory.effects import may_not_return

_MIRRORED = str.maketrans("lg", "gl")


@dataclass(frozen=True)
class Counter:
    op: scf.WhileOp
    argument: BlockArgument
    """The counter, as an argument of the "before" region."""
    bounds: Bounds
    """The counter's range. If it counts down, this is the range of `-1 - counter` instead."""
    counts_down: bool
    in_range: BlockArgument | None
    """The flag that ends the loop if the counter wraps, as `for-to-while` may emit it."""
    increment: arith.AddiOp | arith.SubiOp
    computation: Sequence[Operation]
    """The ops in the loop that compute the bound and the step."""

    def may_wrap(self, trust_index: bool) -> bool:
        """Return whether the counter may wrap, and so keep the loop running past its bound."""
        bounds = self.bounds
        is_trusted = trust_index and bounds.type == INDEX and IndexExpr.of(bounds.upper).terms
        most = interval_of(bounds.upper, by_definition).most
        flag = arith.IntegerOverflowFlag.NUW if bounds.unsigned else arith.IntegerOverflowFlag.NSW
        is_promised = flag in self.increment.overflow_flags.data
        if not is_trusted and not bounds.unsigned and most > limits(width_of(bounds.type))[1]:
            # `%i <= %n` always holds for the largest `%n`. A no-wrap flag rules that `%n` out,
            # unless an op may end the program before the increment overflows.
            inside = (op for region in self.op.regions for op in region.block.ops)
            return not is_promised or any(map(may_not_return, inside))
        return not self.in_range and not is_promised and bounds.may_wrap(trust_index)


def counter_of(op: scf.WhileOp) -> Counter | Refusal:
    before, after = op.before_region.block, op.after_region.block
    if not isinstance(before.last_op, scf.ConditionOp) or not isinstance(
        after.last_op, scf.YieldOp
    ):
        return Refusal("a region ends in an unknown terminator")
    test, in_range = before.last_op.condition.owner, None
    if isinstance(test, arith.AndIOp) and test.parent is before:
        flag, other = test.operands if test.lhs in before.args else test.operands[::-1]
        if isinstance(flag, BlockArgument) and flag.block is before:
            test, in_range = other.owner, flag
    if not isinstance(test, arith.CmpiOp) or not is_integer(test.lhs):
        return Refusal("its condition is not a single integer comparison")
    predicate = predicate_of(test)
    sides = [(test.lhs, test.rhs, predicate), (test.rhs, test.lhs, predicate.translate(_MIRRORED))]
    found = [
        _Reader(op).counter(value, end, relation, in_range)
        for value, end, relation in sides
        if isinstance(value, BlockArgument) and value.block is before
    ]
    counters = [x for x in found if isinstance(x, Counter)]
    return [*counters, *found, Refusal("its condition does not compare a loop-carried value")][0]


class _Reader:
    def __init__(self, op: scf.WhileOp) -> None:
        condition, back = op.before_region.block.last_op, op.after_region.block.last_op
        assert condition is not None
        assert back is not None
        self._op, self._yielded = op, back.operands
        self._forwarded = dict[SSAValue, SSAValue](
            zip(op.after_region.block.args, condition.operands[1:], strict=True)
        )

    def _origin(self, value: SSAValue) -> SSAValue:
        return self._forwarded.get(value, value)

    def counter(
        self, argument: BlockArgument, end: SSAValue, predicate: str, in_range: BlockArgument | None
    ) -> Counter | Refusal:
        name, op = name_of(argument, "the value that it compares"), self._op
        following = self._origin(self._yielded[argument.index])
        if not isinstance(stepping := following.owner, arith.AddiOp | arith.SubiOp):
            return Refusal(f"{name} is not advanced by adding or subtracting a step")
        old, amount = map(self._origin, stepping.operands)
        if old is not argument and isinstance(stepping, arith.AddiOp):
            old, amount = amount, old
        if old is not argument:
            return Refusal(f"{name} is not advanced by adding or subtracting a step")
        if (computation := invariant_ops([end, amount], op)) is None:
            return Refusal(f"the bound or the step of {name} may change between iterations")
        if predicate not in ("slt", "sle", "sgt", "sge", "ult"):
            reason = f"its condition compares {name} using {predicate}, which is not supported"
            return Refusal(reason)
        unsigned, counts_down = predicate == "ult", predicate in ("sgt", "sge")

        step: Int = amount
        if counts_down != isinstance(stepping, arith.SubiOp):
            if unsigned or (number := constant_of(amount)) is None:
                return Refusal(f"{name} may step away from its bound")
            step = -number
        lower: Index = op.operands[argument.index]
        upper: Index = end
        if counts_down:
            lower, upper = ((IndexExpr.of(-1) - x).simplest() for x in (lower, upper))
        if predicate in ("sle", "sge"):
            upper = (IndexExpr.of(upper) + 1).simplest()
        bounds = Bounds(lower, upper, step, argument.type, unsigned, known=Ranges(op))
        if bounds.has_bad_step:
            return Refusal(f"{name} does not step towards its bound")
        if in_range and not (
            predicate.endswith("lt")
            and self._is_wrap_test(in_range, argument, following, predicate)
        ):
            return Refusal("its condition is not a single integer comparison")
        return Counter(op, argument, bounds, counts_down, in_range, stepping, computation)

    def _is_wrap_test(
        self, in_range: BlockArgument, counter: SSAValue, following: SSAValue, predicate: str
    ) -> bool:
        test = self._yielded[in_range.index].owner
        return (
            bool(constant_of(self._op.operands[in_range.index]))
            and in_range.has_one_use()
            and isinstance(test, arith.CmpiOp)
            and predicate_of(test) == predicate
            and (self._origin(test.lhs), self._origin(test.rhs)) == (counter, following)
        )
