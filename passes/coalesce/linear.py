"""Gives the counter to the uses that only rebuild it, such as `i*M + j` or `tile + offset`.

Each index is `lower + step * trip`. A value rebuilds the counter if, as a polynomial in the trip
numbers, it is `scale * counter + offset`. That holds in wrapping arithmetic too.
"""

import operator
from collections.abc import Sequence

from xdsl.dialects import affine, arith
from xdsl.dialects.builtin import AffineMapAttr
from xdsl.ir import Operation, OpResult, SSAValue
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineDimExpr,
    AffineExpr,
    AffineSymExpr,
)

from loopxform.affine_maps import AppliedMap, MapBuilder
from loopxform.affine_validity import ACCESSES, applied_maps
from loopxform.builder import Emitter, IntBuilder
from loopxform.editing import replace_values
from loopxform.integers import Int, constant_of
from loopxform.models import Loop
from loopxform.trip_count import IterationSpace

from .polynomial import Polynomial

_ARITHMETIC = {arith.AddiOp: operator.add, arith.SubiOp: operator.sub, arith.MuliOp: operator.mul}
_AFFINE_ARITHMETIC = {AffineBinaryOpKind.Add: operator.add, AffineBinaryOpKind.Mul: operator.mul}
_FOLLOWED = (*_ARITHMETIC, arith.ShLIOp, affine.ApplyOp, *ACCESSES)
_MAX_SIZE_PER_LOOP = 32


def reuse_counter(
    loops: Sequence[Loop], space: IterationSpace, counter: SSAValue, emitter: Emitter
) -> dict[SSAValue, SSAValue]:
    """Rewrite such uses in the band, and return the values that were replaced."""
    levels = space.moving
    if len(levels) < 2 or not all(
        any(isinstance(use.operation, _FOLLOWED) for use in loops[k].induction_variable.uses)
        for k in levels
    ):
        return {}
    finder = _Finder(loops, space, counter)
    for op in [op for op in loops[0].op.walk() if isinstance(op, _FOLLOWED)]:
        finder.visit(op, emitter)
    return finder.replaced


class _Finder:
    """Unknown `-1 - k` is the trip number at level `k`; the others index `_atoms`."""

    def __init__(self, loops: Sequence[Loop], space: IterationSpace, counter: SSAValue) -> None:
        self.replaced: dict[SSAValue, SSAValue] = {}
        self._counter, self._innermost = counter, -1 - space.moving[-1]
        self._stays_affine = isinstance(loops[0].op, affine.ForOp)
        self._max_size = _MAX_SIZE_PER_LOOP * len(loops)
        self._atoms: list[SSAValue] = []
        self._unknowns: dict[SSAValue, Polynomial] = {}
        self._indices: dict[SSAValue, Polynomial] = {}
        self._linear = Polynomial.constant(0)
        for level, loop in enumerate(loops):
            assert loop.bounds is not None
            lower, upper, step = map(
                self._of, (loop.bounds.lower, loop.bounds.upper, loop.bounds.step)
            )
            trip = (
                Polynomial.unknown(-1 - level) if level in space.moving else Polynomial.constant(0)
            )
            self._indices[loop.induction_variable] = lower + step * trip
            count = self._of(space.counts[level])
            if constant_of(space.counts[level]) is None and step == Polynomial.constant(1):
                count = upper - lower
            if self._linear.size <= self._max_size:
                self._linear = self._linear * count + trip

    def _of(self, value: Int) -> Polynomial:
        if (number := constant_of(value)) is not None:
            return Polynomial.constant(number)
        assert isinstance(value, SSAValue)
        if value not in self._indices and value not in self._unknowns:
            self._unknowns[value] = Polynomial.unknown(len(self._atoms))
            self._atoms.append(value)
        return self._indices.get(value) or self._unknowns[value]

    def _of_expression(self, applied: AppliedMap, part: AffineExpr) -> Polynomial | None:
        if isinstance(part, AffineConstantExpr):
            return Polynomial.constant(part.value)
        if isinstance(part, AffineDimExpr | AffineSymExpr):
            return self._of(applied.operand(part))
        assert isinstance(part, AffineBinaryOpExpr)
        a, b = (self._of_expression(applied, side) for side in (part.lhs, part.rhs))
        combine = _AFFINE_ARITHMETIC.get(part.kind)
        return combine(a, b) if combine and a and b else None

    def _of_result(self, op: Operation) -> Polynomial | None:
        if isinstance(op, affine.ApplyOp):
            return self._of_expression(applied_maps(op)[0], op.map.data.results[0])
        if isinstance(op, arith.ShLIOp) and (shift := constant_of(op.rhs) or 0) in range(1, 64):
            return self._of(op.lhs) * Polynomial.constant(1 << shift)
        combine = _ARITHMETIC.get(type(op)) if isinstance(op, tuple(_ARITHMETIC)) else None
        return combine(*map(self._of, op.operands)) if combine else None

    def _split(self, value: Polynomial | None) -> tuple[Polynomial, Polynomial] | None:
        """The scale and the offset, if `value` rebuilds the counter."""
        terms = value.terms.items() if value else ()
        offset = Polynomial.of((u, x) for u, x in terms if not u or u[0] >= 0)
        scale = Polynomial.of(
            (u[1:], x)
            for u, x in terms
            if u[:1] == (self._innermost,) and min(u[1:], default=0) >= 0
        )
        complete = self._linear.size <= self._max_size
        return (
            (scale, offset)
            if complete and scale.terms and scale * self._linear + offset == value
            else None
        )

    def visit(self, op: Operation, emitter: Emitter) -> None:
        if not any(operand in self._indices for operand in op.operands):
            return
        operands, value = list(op.operands), self._of_result(op)
        if self._stays_affine and isinstance(op, (affine.ApplyOp, *ACCESSES)):
            if self._rewrite_map(op):
                emitter.rewriter.notify_op_modified(op)
                self._erase_unused(operands, emitter)
                return
        elif parts := self._split(value):
            ints = emitter.before(op).ints(op.results[0].type)
            counter = ints.convert(self._counter, self._counter.type)
            scale, offset = (self._emit(ints, part) for part in parts)
            self.replaced[op.results[0]] = ints.value(ints.add(ints.mul(counter, scale), offset))
            replace_values(emitter.rewriter, {op.results[0]: self.replaced[op.results[0]]})
            emitter.rewriter.erase(op)
            self._erase_unused(operands, emitter)
            return
        if value and value.size <= self._max_size:
            self._indices[op.results[0]] = value

    def _emit(self, ints: IntBuilder, polynomial: Polynomial) -> Int:
        total: Int = 0
        for unknowns, coefficient in polynomial.terms.items():
            term: Int = coefficient
            for unknown in unknowns:
                term = ints.mul(self._atoms[unknown], term)
            total = ints.add(total, term)
        return total

    def _rewrite_map(self, op: Operation) -> bool:
        (applied,), builder = applied_maps(op), MapBuilder()
        if not all(result.is_pure_affine() for result in applied.map.results):
            return False
        # xDSL misprints an access that has both dimensions and symbols.
        results, changed = builder.results_of(applied, all_dimensions=True), False
        for position, result in enumerate(applied.map.results):
            parts = self._split(self._of_expression(applied, result))
            if parts and list(parts[0].terms) == [()] and all(len(u) < 2 for u in parts[1].terms):
                new = builder.dimension(self._counter) * parts[0].terms[()]
                for unknowns, x in parts[1].terms.items():
                    new += builder.dimension(self._atoms[unknowns[0]]) * x if unknowns else x
                results[position], changed = new, True
        if changed:
            rewritten = builder.build(results)
            op.operands = [*op.operands[: -len(applied.operands)], *rewritten.operands]
            op.properties["map"] = AffineMapAttr(rewritten.map)
        return changed

    def _erase_unused(self, values: list[SSAValue], emitter: Emitter) -> None:
        """Erase the index arithmetic that fed a rewritten use, or its indices would be computed."""
        while values:
            value = values.pop()
            is_unused = value.first_use is None and value in self._indices
            if is_unused and isinstance(value, OpResult) and value.op.parent is not None:
                values += value.op.operands
                emitter.rewriter.erase(value.op)
