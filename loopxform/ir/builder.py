"""Builds integer ops, folding constants on the way, so that no clean-up pass is needed."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Literal, Self, TypeVar, cast

from xdsl.dialects import arith
from xdsl.dialects.builtin import IndexType, IntegerAttr, IntegerType, i1, i64
from xdsl.ir import Attribute, Block, Operation, OpResult, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint

from .editing import replace_op
from .expressions import DIVISIONS, Compound, Index, IndexExpr, Kind
from .integers import INDEX, Int, constant_of, width_of, wrap
from .intervals import Known, by_definition, interval_of
from .traversal import walk

_Op = TypeVar("_Op", bound=Operation)
_NO_FLAGS: dict[str, Attribute] = {"overflowFlags": arith.IntegerOverflowAttr("none")}
_NSW: dict[str, Attribute] = {
    "overflowFlags": arith.IntegerOverflowAttr([arith.IntegerOverflowFlag.NSW])
}


@lru_cache(maxsize=1024)
def _constant_attribute(number: int, type: Attribute) -> Attribute:
    return IntegerAttr(number, cast(IntegerType | IndexType, type))


@cache
def _predicate(name: str) -> Attribute:
    return IntegerAttr(arith.CMPI_COMPARISON_OPERATIONS.index(name), i64)


@dataclass
class _Constants:
    """The constants of one rewrite. They are placed after `last`, or at the start of `block`."""

    block: Block
    last: Operation | None = None
    values: dict[tuple[int, Attribute], SSAValue] = field(
        default_factory=dict[tuple[int, Attribute], SSAValue]
    )

    @property
    def point(self) -> InsertPoint:
        if self.last is not None and self.last.parent is self.block:
            return InsertPoint.after(self.last)
        return InsertPoint.at_start(self.block)


class Emitter:
    """Inserts the ops of one rewrite, and gives them the location of the op that they come from.

    `anchor` is the op that is being rewritten. Constants are shared, and are placed before it. A
    caller may compute values that it turns out not to need: when the `with` block ends, the unused
    computations are erased.
    """

    def __init__(self, rewriter: PatternRewriter, anchor: Operation) -> None:
        self.rewriter = rewriter
        self.point = InsertPoint.before(anchor)
        self.location = anchor.location
        # The anchor itself is usually erased, so remember what precedes it.
        self._constants = _Constants(self.point.block, anchor.prev_op)
        self._constants_by_block = {self.point.block: self._constants}
        self._computed: list[Operation] = []
        self.evaluated: dict[tuple[IndexExpr, Attribute], Int] = {}
        """The expressions that have been computed at this point."""
        self.copies: list[tuple[Operation, Operation]] = []
        """Each op with regions that was copied, with its copy."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        for op in reversed(self._computed):
            if op.parent is not None and op.results[0].first_use is None:
                self.rewriter.erase(op)

    def watch(self, op: Operation) -> None:
        """Announce that `op`, or something in it, is about to change. The anchor needs no call."""

    def at(self, point: InsertPoint) -> Self:
        """Return an emitter that inserts at `point`, which this one's constants must dominate."""
        moved = copy(self)
        moved.point, moved.evaluated = point, {}
        return moved

    def before(self, op: Operation) -> Self:
        """Return an emitter that inserts before `op`, which must not come before the anchor."""
        moved = self.at(InsertPoint.before(op))
        moved.location = op.location
        block = moved.point.block
        # Constants move out of scf and affine ops only, as any other may be isolated from above.
        while block not in self._constants_by_block:
            owner = block.parent_op()
            if owner and owner.parent and owner.name.startswith(("scf.", "affine.")):
                block = owner.parent
            else:
                self._constants_by_block[block] = _Constants(block)
        moved._constants = self._constants_by_block[block]
        return moved

    def insert(self, op: _Op) -> _Op:
        op.location = self.location
        return self.rewriter.insert(op, self.point)

    def copy(self, op: Operation, values: dict[SSAValue, SSAValue]) -> Operation:
        """Insert a copy of `op` that uses the mapping `values`, and add its results to that."""
        new = op.clone(values)
        if op.regions:
            pairs = zip(walk(op), walk(new), strict=True)
            self.copies += (pair for pair in pairs if pair[0].regions)
        return self.rewriter.insert(new, self.point)

    def replace(self, op: Operation, results: Sequence[SSAValue]) -> None:
        """Replace the results of `op` with `results`, and erase `op`."""
        replace_op(self.rewriter, op, results)

    def compute(
        self,
        kind: type[Operation],
        operands: Sequence[SSAValue],
        type: Attribute,
        properties: dict[str, Attribute] | None = None,
    ) -> OpResult:
        """Insert an op that has one result and no side effects. It is erased if it stays unused."""
        op = kind.create(
            operands=operands,
            result_types=(type,),
            properties=properties or {},
            location=self.location,
        )
        self._computed.append(self.rewriter.insert(op, self.point))
        return op.results[0]

    def computed_here(self, value: SSAValue) -> bool:
        """Return whether `value` is the result of the last computed op, and is not shared."""
        is_last = bool(self._computed) and value.owner is self._computed[-1]
        return is_last and constant_of(value) is None and value.first_use is None

    def reuse(self, *values: Index) -> None:
        """Use the constants among `values` instead of new ones. They must dominate the anchor."""
        for value in values:
            if isinstance(value, SSAValue) and (number := constant_of(value)) is not None:
                self._constants.values.setdefault((number, value.type), value)

    def value(self, value: Index, type: Attribute = INDEX) -> SSAValue:
        """Return `value` as an IR value, and insert any ops that are needed to compute it."""
        if isinstance(value, IndexExpr):
            value = self.ints(type).evaluate(value)
        if not isinstance(value, int):
            return value
        number = wrap(value, width_of(type))
        constants = self._constants
        if (constant := constants.values.get((number, type))) is None:
            properties = {"value": _constant_attribute(number, type)}
            constant = self.at(constants.point).compute(arith.ConstantOp, (), type, properties)
            constants.values[number, type], constants.last = constant, constant.op
        return constant

    def as_index(self, value: Int) -> Int:
        """Return a signed integer of any width as an index."""
        if isinstance(value, int) or value.type == INDEX:
            return value
        known = constant_of(value)
        return self.compute(arith.IndexCastOp, [value], INDEX) if known is None else known

    def both(self, a: Int, b: Int) -> Int:
        """Return `a and b` for two i1 values. If `a` is false, `b` may be poison."""
        if (known := constant_of(a)) is not None:
            return b if known else 0
        if (known := constant_of(b)) is not None or a is b:
            return 0 if known == 0 else a
        return self.select(a, b, 0, i1)

    def select(self, condition: Int, a: Int, b: Int, type: Attribute) -> Int:
        if (known := constant_of(condition)) is not None:
            return a if known else b
        if a is b or (constant_of(a) is not None and constant_of(a) == constant_of(b)):
            return a
        operands = (self.value(condition, i1), self.value(a, type), self.value(b, type))
        return self.compute(arith.SelectOp, operands, type)

    def ints(self, type: Attribute = INDEX, never_wraps: bool = False) -> "IntBuilder":
        """Return a builder of arithmetic. With `never_wraps`, its sums and products get `nsw`."""
        return IntBuilder(self, type, never_wraps)


class IntBuilder:
    """Emits wrapping arithmetic in one integer type, and folds constants."""

    def __init__(self, emitter: Emitter, type: Attribute, never_wraps: bool = False) -> None:
        self.emitter = emitter
        self._flags = _NSW if never_wraps else _NO_FLAGS
        self.type = type
        self.width = width_of(type)

    def value(self, value: Index) -> SSAValue:
        return self.emitter.value(self.evaluate(value), self.type)

    def select(self, condition: Int, a: Int, b: Int) -> Int:
        return self.emitter.select(condition, a, b, self.type)

    def evaluate(self, index: Index, known: Known = by_definition) -> Int:
        """Emit `index`. If `known` shows that a dividend is not negative, fewer ops result."""
        if not isinstance(index, IndexExpr):
            return index
        if not isinstance(simplest := index.simplest(), IndexExpr):
            return wrap(simplest, self.width) if isinstance(simplest, int) else simplest
        if (total := self.emitter.evaluated.get((index, self.type))) is not None:
            return total
        total = 0
        for atom, coefficient in index.terms.items():
            term = atom if isinstance(atom, SSAValue) else self._compound(atom, known)
            if coefficient < 0 and constant_of(total) != 0:
                total = self.sub(total, self.mul(term, -coefficient))
            else:
                total = self.add(total, term if coefficient == 1 else self.mul(term, coefficient))
        total = self.add(total, index.offset) if index.offset else total
        self.emitter.evaluated[index, self.type] = total
        return total

    def _compound(self, compound: Compound, known: Known) -> Int:
        result, *others = (self.evaluate(operand, known) for operand in compound.operands)
        if compound.kind == "product":
            return self.mul(result, others[0])
        if compound.kind in DIVISIONS:
            is_natural = interval_of(compound.operands[0], known).least >= 0
            return self._divide(compound.kind, result, others[0], is_natural)
        # None of xDSL's back ends has `minsi` or `maxsi`.
        for other in others:
            pair = (other, result) if compound.kind == "min" else (result, other)
            result = self.select(self.less(*pair), other, result)
        return result

    def _divide(self, kind: Kind, a: Int, b: Int, is_natural: bool) -> Int:
        """Emit a floordiv, ceildiv or mod by a positive `b`. `is_natural` says that `a >= 0`."""
        if kind == "ceildiv":
            is_inexact, quotient = self.less(0, self.rem(a, b)), self.div(a, b)
            return self.select(is_inexact, self.add(quotient, 1), quotient)
        if is_natural:
            return self.rem(a, b) if kind == "mod" else self.div(a, b)
        # `divsi` rounds towards zero, which is one too high exactly if the remainder is negative.
        remainder = self.rem(a, b)
        too_high = self.less(remainder, 0)
        if kind == "mod":
            return self.select(too_high, self.add(remainder, b), remainder)
        quotient = self.div(a, b)
        return self.select(too_high, self.sub(quotient, 1), quotient)

    def add(self, a: Int, b: Int, fits: bool = False) -> Int:
        """Return `a + b`. With `fits`, the op gets `nsw`, a promise that it does not wrap."""
        x, y = self._known(a), self._known(b)
        if x is not None and y is not None:
            return wrap(x + y, self.width)
        if x == 0 or y == 0:
            return b if x == 0 else a
        return self._binary(arith.AddiOp, a, b, _NSW if fits else self._flags)

    def sub(self, a: Int, b: Int) -> Int:
        x, y = self._known(a), self._known(b)
        if x is not None and y is not None:
            return wrap(x - y, self.width)
        return a if y == 0 else self._binary(arith.SubiOp, a, b, self._flags)

    def mul(self, a: Int, b: Int) -> Int:
        x, y = self._known(a), self._known(b)
        if x is not None and y is not None:
            return wrap(x * y, self.width)
        if x == 0 or y == 0:
            return 0
        if x == 1 or y == 1:
            return b if x == 1 else a
        return self._binary(arith.MuliOp, a, b, self._flags)

    def div(self, a: Int, b: Int, unsigned: bool = False) -> Int:
        """Return `a / b`, rounded towards zero. `b` must be positive."""
        x, y = self._known(a, unsigned), self._known(b, unsigned)
        if x is not None and y is not None and y > 0:
            return wrap(x // y if x >= 0 else -(-x // y), self.width)
        return a if y == 1 else self._binary(arith.DivUIOp if unsigned else arith.DivSIOp, a, b)

    def rem(self, a: Int, b: Int, unsigned: bool = False) -> Int:
        """Return the remainder of `a / b`, which has the sign of `a`. `b` must be positive."""
        x, y = self._known(a, unsigned), self._known(b, unsigned)
        if x is not None and y is not None and y > 0:
            return wrap(x % y if x >= 0 else -(-x % y), self.width)
        return 0 if y == 1 else self._binary(arith.RemUIOp if unsigned else arith.RemSIOp, a, b)

    def less(self, a: Int, b: Int, unsigned: bool = False) -> Int:
        x, y = self._known(a, unsigned), self._known(b, unsigned)
        if x is not None and y is not None:
            return x < y
        return self.compare("ult" if unsigned else "slt", a, b)

    def equal(self, a: Int, b: Int) -> Int:
        x, y = self._known(a), self._known(b)
        if x is not None and y is not None:
            return x == y
        return self.compare("eq", a, b)

    def compare(self, predicate: Literal["eq", "slt", "ult"], a: Int, b: Int) -> SSAValue:
        operands = (self.value(a), self.value(b))
        properties = {"predicate": _predicate(predicate)}
        return self.emitter.compute(arith.CmpiOp, operands, i1, properties)

    def convert(self, value: Int, source: Attribute) -> Int:
        """Zero-extend or truncate `value`, an unsigned value of type `source`, to this type."""
        if source == self.type:
            return value
        width = width_of(source)
        if (known := constant_of(value)) is not None:
            return wrap(wrap(known, width, unsigned=True), self.width)
        if INDEX not in (source, self.type):
            kind = arith.ExtUIOp if width < self.width else arith.TruncIOp
        elif width >= self.width:
            kind = arith.IndexCastOp
        else:
            # `index_cast` would extend the sign, and xDSL has no `index_castui`.
            return self.convert(self.emitter.ints(i64).convert(value, source), i64)
        return self.emitter.compute(kind, (self.emitter.value(value, source),), self.type)

    def _known(self, value: Int, unsigned: bool = False) -> int | None:
        number = value if isinstance(value, int) else constant_of(value)
        return None if number is None else wrap(number, self.width, unsigned)

    def _binary(
        self, kind: type[Operation], a: Int, b: Int, flags: dict[str, Attribute] | None = None
    ) -> SSAValue:
        return self.emitter.compute(kind, (self.value(a), self.value(b)), self.type, flags)
