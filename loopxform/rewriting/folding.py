"""Folds the mins, maxes and conditions in a loop that the range of its index decides."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal

from xdsl.dialects import affine, arith, scf
from xdsl.dialects.builtin import i1
from xdsl.ir import Block, Operation, OpResult, SSAValue

from ..analysis.builder_choice import builder_for
from ..ir.affine_maps import constraints_of, fits_a_map, set_results
from ..ir.arithmetic import Extreme, extreme_of, may_wrap, predicate_of
from ..ir.builder import Emitter
from ..ir.expressions import Index, IndexExpr, combine
from ..ir.integers import constant_of, is_integer
from ..ir.intervals import Interval, not_negative
from ..ir.traversal import is_defined_in, walk
from ..ir.trip_count import Bounds
from ..models import Loop, loop_of
from ..models.affine import AFFINE
from ..models.branches import take_arm
from ..models.ranges import Ranges
from ..models.registry import builder_of
from .building import erase_unused, rebuild


class Folder:
    """Simplifies a loop body, given `facts`: expressions that are known not to be negative.

    Each fold keeps one of an op's own operands or branches, or makes a constant. The facts are
    written as `Ranges.exact` writes them. If that was given a `keeps`, pass the same one here.
    """

    def __init__(
        self,
        edit: Emitter,
        loop: Loop,
        facts: Sequence[IndexExpr],
        keeps: Callable[[SSAValue], bool] | None = None,
    ) -> None:
        self._edit, self._loop, self._facts, self._keeps = edit, loop, facts, keeps
        self._unsigned = loop.ranges[0].unsigned
        self._known: dict[tuple[Block | None, bool], Ranges] = {}
        self._settled: set[Operation] = set()
        """The ops that use a condition which has become a constant."""
        self._rebuilt: dict[Operation, Operation] = {}

    def fold(self) -> None:
        for op in list(walk(self._loop.body)):
            if not self._loop.op.is_ancestor(op):
                continue
            operands = op.operands[:]
            if extreme := extreme_of(op):
                self._extreme(op, extreme)
            elif isinstance(op, arith.CmpiOp) and is_integer(op.lhs):
                self._comparison(op)
            elif op in self._settled:
                self._use_of_a_test(op)
            elif isinstance(op, affine.IfOp) and not self._unsigned:
                self._affine_if(op)
            elif (loop := loop_of(op)) and not self._unsigned:
                self._bounds(loop)
            if op.parent is None:
                erase_unused(self._edit, operands, self._loop.op)
        # A copy of a selected loop must stay selected when it gets simpler bounds.
        new = self._rebuilt.get
        self._edit.copies[:] = [(new(a, a), new(b, b)) for a, b in self._edit.copies]

    def _at(self, op: Operation, as_written: bool = False) -> Ranges:
        if (known := self._known.get((op.parent, as_written))) is None:
            assert op.parent is not None
            assert op.parent.last_op is not None
            known = Ranges(op.parent.last_op, self._unsigned, self._keeps if as_written else None)
            known.assume(self._facts)
            if self._keeps and not as_written:
                known.assume([fact.substitute(known.exact) for fact in self._facts])
            self._known[op.parent, as_written] = known
        return known

    def _interval(self, op: Operation, index: Index, minus: Index = 0) -> Interval:
        def according_to(known: Ranges) -> Interval:
            return known.interval(known.exact(index) - known.exact(minus))

        found = according_to(self._at(op))
        if self._keeps and found.least <= 0 <= found.most:
            return according_to(self._at(op, as_written=True)).narrowed(found)
        return found

    def _reads_alike(self, op: Operation, indices: Sequence[Index], unsigned: bool) -> bool:
        """Return whether the facts apply to `indices` as `op` reads them: signed or `unsigned`."""
        return unsigned == self._unsigned or all(
            isinstance(x, SSAValue) and self._interval(op, x).within(not_negative(x))
            for x in indices
        )

    def _needed(
        self, op: Operation, kind: Literal["min", "max"], options: Sequence[Index]
    ) -> list[Index]:
        kept = list(options)
        # Try to drop constants last, so that of two equal operands the constant is kept.
        for option in sorted(options, key=lambda x: IndexExpr.of(x).constant is not None):
            others = kept.copy()
            others.remove(option)
            gaps = [self._interval(op, option, minus=other) for other in others]
            if any(gap.least >= 0 if kind == "min" else gap.most <= 0 for gap in gaps):
                kept = others
        return kept

    def _extreme(self, op: Operation, extreme: Extreme) -> None:
        if not self._reads_alike(op, extreme.options, extreme.unsigned):
            return
        kept, type = self._needed(op, extreme.kind, extreme.options), op.results[0].type
        if len(kept) == len(extreme.options) or not all(fits_a_map(IndexExpr.of(x)) for x in kept):
            return
        if len(kept) > 1:
            set_results(op, map(IndexExpr.of, kept))
            self._edit.rewriter.notify_op_modified(op)
            return
        here, (index,) = self._edit.before(op), kept
        if (number := self._interval(op, index).constant) is not None:
            index = index if IndexExpr.of(index).constant is not None else number
        elif isinstance(index, OpResult):
            self._note_that_it_fits(index)
        here.replace(op, [here.value(AFFINE.index(here, index, type), type)])

    def _note_that_it_fits(self, value: OpResult) -> None:
        """Add `nsw` if it holds, so later passes see that `%i` to `%i + 32` has 32 iterations."""
        op = value.op
        if not isinstance(op, arith.AddiOp) or not is_defined_in(value, self._loop.op):
            return
        if not self._unsigned and may_wrap(op) and self._at(op).exact(value).atom is not value:
            flags = {*op.overflow_flags.data, arith.IntegerOverflowFlag.NSW}
            op.overflow_flags = arith.IntegerOverflowAttr(flags)
            self._edit.rewriter.notify_op_modified(op)

    def _comparison(self, op: arith.CmpiOp) -> None:
        predicate = predicate_of(op)
        is_ordered = predicate not in ("eq", "ne")
        if is_ordered and not self._reads_alike(op, op.operands[:], predicate.startswith("u")):
            return
        holds = _decide(predicate[-2:], self._interval(op, op.lhs, minus=op.rhs))
        if holds is not None:
            self._replace_test(op, self._edit.before(op).value(holds, i1))

    def _replace_test(self, op: Operation, value: SSAValue) -> None:
        # A select may give a wider constant, such as a bit mask, which is not a condition.
        if value.type == i1 and constant_of(value) is not None:
            self._settled.update(use.operation for use in op.results[0].uses)
        self._edit.replace(op, [value])

    def _use_of_a_test(self, op: Operation) -> None:
        known = constant_of(op.operands[0])
        if isinstance(op, scf.IfOp) and known is not None:
            take_arm(self._edit, op, bool(known))
        elif isinstance(op, arith.SelectOp) and known is not None:
            self._replace_test(op, op.lhs if known else op.rhs)
        elif isinstance(op, arith.AndIOp | arith.OrIOp):
            constant, other = (op.lhs, op.rhs) if known is not None else (op.rhs, op.lhs)
            is_neutral = bool(constant_of(constant)) == isinstance(op, arith.AndIOp)
            self._replace_test(op, other if is_neutral else constant)
        elif isinstance(op, arith.XOrIOp) and None not in (known, constant_of(op.rhs)):
            differ = bool(known) != bool(constant_of(op.rhs))
            self._replace_test(op, self._edit.before(op).value(differ, i1))

    def _affine_if(self, op: affine.IfOp) -> None:
        constraints, equalities = constraints_of(op)
        outcomes = {
            _decide("eq" if is_equality else "ge", self._interval(op, index))
            for index, is_equality in zip(constraints.expressions(), equalities, strict=True)
        }
        if False in outcomes or None not in outcomes:
            take_arm(self._edit, op, False not in outcomes)

    def _bounds(self, loop: Loop) -> None:
        def simplified(end: Index, kind: Literal["min", "max"]) -> Index:
            options = IndexExpr.of(end).options(kind)
            kept = self._needed(loop.op, kind, options)
            if len(kept) == len(options):
                return end
            return combine(kind, *map(IndexExpr.of, kept)).simplest()

        ranges: tuple[Bounds, ...] = tuple(
            replace(x, lower=simplified(x.lower, "max"), upper=simplified(x.upper, "min"))
            for x in loop.ranges
        )
        if ranges != loop.ranges and builder_for(loop, ranges) is builder_of(loop.op):
            self._rebuilt[loop.op] = rebuild(self._edit, loop, ranges)


def _decide(relation: str, gap: Interval) -> bool | None:
    """Return whether `a relation b` holds, given the range of `a - b`, or None if unknown."""
    signs = {-1} if gap.least < 0 else set[int]()
    signs |= {0} if gap.least <= 0 <= gap.most else set[int]()
    signs |= {1} if gap.most > 0 else set[int]()
    outcomes = {sign in _SIGNS[relation] for sign in signs}
    return outcomes.pop() if len(outcomes) == 1 else None


_SIGNS = {"lt": {-1}, "le": {-1, 0}, "eq": {0}, "ne": {-1, 1}, "ge": {0, 1}, "gt": {1}}
