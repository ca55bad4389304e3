"""Reads the ops that compute or compare indices, and gives their meaning as expressions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Literal, NamedTuple

from xdsl.dialects import affine, arith
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from .affine_maps import DYNAMIC, applied_maps, inner_basis, static_basis
from .expressions import Index, IndexExpr, Kind, combine, greatest
from .integers import INDEX, constant_of, is_integer, width_of, wrap
from .intervals import Interval, not_negative
from .names import op_name
from .properties import properties_of

_RING_OPS = (arith.AddiOp, arith.SubiOp, arith.MuliOp, arith.ShLIOp)
_CASTS = ("arith.extsi", "arith.extui", "arith.index_cast", "arith.index_castui", "arith.trunci")
_BIT_OPS = ("arith.andi", "arith.shrsi", "arith.shrui")
_DIVISIONS: dict[str, Kind] = {
    **dict.fromkeys(("arith.divsi", "arith.divui", "arith.floordivsi"), "floordiv"),
    **dict.fromkeys(("arith.ceildivsi", "arith.ceildivui"), "ceildiv"),
    **dict.fromkeys(("arith.remsi", "arith.remui"), "mod"),
}
_DEPTH = 4
"""How many ops in a row are followed."""


def is_arithmetic(op: Operation) -> bool:
    if not isinstance(op, _RING_OPS):
        return isinstance(op, affine.ApplyOp)
    return is_integer(op.result)


def expression_of(op: Operation) -> IndexExpr | None:
    """Return what `op` computes from its operands, if it does not wrap."""
    if not is_arithmetic(op):
        return None
    if isinstance(op, affine.ApplyOp):
        return applied_maps(op)[0].expressions()[0]
    a, b = map(IndexExpr.of, op.operands)
    if isinstance(op, arith.ShLIOp):
        shift = constant_of(op.rhs) or 0
        return a * (1 << shift) if 0 < shift < width_of(op.result.type) - 1 else None
    if isinstance(op, arith.AddiOp):
        return a + b
    return a - b if isinstance(op, arith.SubiOp) else a * b


def may_wrap(op: Operation) -> bool:
    """Whether the result of an arithmetic op, read as signed, may differ from its expression."""
    flags = properties_of(op).get("overflowFlags")
    if isinstance(flags, arith.IntegerOverflowAttr):
        return arith.IntegerOverflowFlag.NSW not in flags.data
    return not isinstance(op, affine.ApplyOp)


def predicate_of(op: arith.CmpiOp) -> str:
    return arith.CMPI_COMPARISON_OPERATIONS[op.predicate.value.data]


@dataclass(frozen=True)
class Extreme:
    kind: Literal["min", "max"]
    options: Sequence[Index]
    unsigned: bool = False


def extreme_of(op: Operation) -> Extreme | None:
    """Read `op` as a min or a max. A select between the two values that it compares is one."""
    if op.name in ("affine.min", "affine.max"):
        options = [option.simplest() for option in applied_maps(op)[0].expressions()]
        return Extreme("min" if op.name == "affine.min" else "max", options)
    if len(op.results) != 1 or not is_integer(op.results[0]):
        return None
    if isinstance(op, arith.MinSIOp | arith.MinUIOp):
        return Extreme("min", op.operands[:], isinstance(op, arith.MinUIOp))
    if isinstance(op, arith.MaxSIOp | arith.MaxUIOp):
        return Extreme("max", op.operands[:], isinstance(op, arith.MaxUIOp))
    if not isinstance(op, arith.SelectOp) or not isinstance(test := op.cond.owner, arith.CmpiOp):
        return None
    if (predicate := predicate_of(test)) in ("eq", "ne") or {*test.operands} != {op.lhs, op.rhs}:
        return None
    takes_less = predicate.endswith(("lt", "le")) == (op.lhs is test.lhs)
    return Extreme("min" if takes_less else "max", (op.lhs, op.rhs), predicate.startswith("u"))


def read_as(index: Index, type: Attribute, unsigned: bool) -> IndexExpr:
    """Return `index` as an expression, with the bits of a constant read as signed or unsigned."""
    if isinstance(index, IndexExpr) or (number := constant_of(index)) is None:
        return IndexExpr.of(index)
    type = index.type if isinstance(index, SSAValue) else type
    return IndexExpr.of(wrap(number, width_of(type), unsigned))


class Definition(NamedTuple):
    """A value equals `expression` wherever each of the `conditions` is within its interval."""

    expression: IndexExpr
    conditions: Sequence[tuple[IndexExpr, Interval]] = ()
    otherwise: IndexExpr | None = None
    """A longer expression that is right without the conditions, if there is one."""

    def given(self, interval: Callable[[IndexExpr], Interval]) -> IndexExpr | None:
        holds = all(interval(x).within(room) for x, room in self.conditions)
        return self.expression if holds else self.otherwise


def definition_of(value: SSAValue, unsigned: bool) -> Definition | None:
    """Return `value` in terms of the operands of its op. All are read as signed, or as unsigned."""
    if not isinstance(value, OpResult) or not is_integer(value) or not value.op.operands:
        return None
    op, name = value.op, op_name(value.op)
    if unsigned and name.startswith("affine."):
        return None
    whole, natural = Interval.of_type(width_of(value.type), unsigned), not_negative(value)
    if extreme := extreme_of(op):
        options = [read_as(option, value.type, unsigned) for option in extreme.options]
        conditions = () if extreme.unsigned == unsigned else [(x, natural) for x in options]
        return Definition(combine(extreme.kind, *options), conditions)
    if name in _DIVISIONS or name in _BIT_OPS:
        return _division(op, unsigned)
    if name in ("affine.delinearize_index", "affine.linearize_index"):
        return Definition(_by_basis(value))
    if isinstance(op, arith.SelectOp):
        return None if unsigned else _rounded_down(op) or _selection(op)
    if name in _CASTS:
        source, room = op.operands[0], whole
        if width_of(source.type) < width_of(value.type) and name.endswith("ui") != unsigned:
            room = not_negative(source)
        return Definition(same := read_as(source, value.type, unsigned), [(same, room)])
    if (expression := expression_of(op)) is None:
        return None
    if not unsigned and (divisor := _divisor_of_remainder(op)):
        x = IndexExpr.of(op.operands[0])
        return Definition(x % divisor, [(x, natural)], otherwise=expression)
    return Definition(expression, [(expression, whole)] if unsigned or may_wrap(op) else ())


def _divisor_of_remainder(op: Operation) -> int | None:
    """Return `n` if `op` is `x - x / n * n`, which is how coalesce saves a division."""
    if not isinstance(op, arith.SubiOp) or not isinstance(product := op.rhs.owner, arith.MuliOp):
        return None
    if not isinstance(quotient := product.lhs.owner, arith.DivSIOp) or quotient.lhs is not op.lhs:
        return None
    divisor = constant_of(quotient.rhs) or 0
    return divisor if divisor > 0 and divisor == constant_of(product.rhs) else None


def _division(op: Operation, unsigned: bool) -> Definition | None:
    """Read a division, a remainder, a shift or a mask, if its second operand is a constant."""
    name, type, natural = op_name(op), op.results[0].type, not_negative(op.results[0])
    operands = (
        op.operands[::-1] if name == "arith.andi" and constant_of(op.operands[0]) else op.operands
    )
    x, number = read_as(operands[0], type, unsigned), constant_of(operands[1]) or 0
    if not unsigned:
        # A signed operand fits its type, even if the interval of a difference does not show that.
        natural = Interval(0, 1 << width_of(type))
    if name == "arith.andi":
        if number > 0 and number & (number + 1) == 0:
            return Definition(x % (number + 1))
        return Definition(x - x % -number) if number < 0 and -number & (-number - 1) == 0 else None
    if name in _BIT_OPS:
        number = 1 << number if 0 < number < width_of(type) - 1 else 0
    if number <= 0:
        return None
    if name == "arith.remsi" and not unsigned:
        # The result has the sign of `x`.
        either_sign = greatest([x, 0]) % number - greatest([x * -1, 0]) % number
        return Definition(x % number, [(x, natural)], otherwise=either_sign)
    rounds_down_any_sign = name in ("arith.floordivsi", "arith.ceildivsi", "arith.shrsi")
    conditions = () if rounds_down_any_sign and not unsigned else [(x, natural)]
    return Definition(
        combine(_DIVISIONS.get(name, "floordiv"), x, IndexExpr.of(number)), conditions
    )


def _by_basis(value: OpResult) -> IndexExpr:
    op = value.op
    if op_name(op) == "affine.linearize_index":
        flat, *inner = map(
            IndexExpr.of, op.operands[: len(op.operands) - static_basis(op).count(DYNAMIC)]
        )
        for index, size in zip(inner, inner_basis(op, len(inner) + 1), strict=True):
            flat = flat * size + index
        return flat
    basis, stride = inner_basis(op, len(op.results)), IndexExpr.of(1)
    for size in basis[value.index :]:
        stride *= size
    quotient = IndexExpr.of(op.operands[0]) // stride
    return quotient % basis[value.index - 1] if value.index else quotient


def _rounded_down(op: arith.SelectOp) -> Definition | None:
    """Read `select(a % n < 0, a / n - 1, a / n)`, which is how we emit a floordiv of any sign."""
    test, lowered, quotient = (x.owner for x in op.operands)
    if not isinstance(quotient, arith.DivSIOp) or not isinstance(test, arith.CmpiOp):
        return None
    rest, divisor = test.lhs.owner, constant_of(quotient.rhs) or 0
    is_floordiv = (
        (predicate_of(test), constant_of(test.rhs)) == ("slt", 0)
        and isinstance(rest, arith.RemSIOp)
        and rest.operands[:] == quotient.operands[:]
        and isinstance(lowered, arith.SubiOp)
        and (lowered.lhs, constant_of(lowered.rhs)) == (op.rhs, 1)
    )
    return (
        Definition(IndexExpr.of(quotient.lhs) // divisor) if is_floordiv and divisor > 0 else None
    )


def _selection(op: arith.SelectOp) -> Definition | None:
    """Read a select on `a < b`: as its first arm, or as the end of the whole steps from a to b."""
    test = op.cond.owner
    if (
        not isinstance(test, arith.CmpiOp)
        or not is_integer(test.lhs)
        or predicate_of(test) != "slt"
    ):
        return None
    lower, upper = map(IndexExpr.of, test.operands)
    is_less = [(upper - lower, Interval(1, 1 << width_of(test.lhs.type)))]
    # unroll and peel end their main loop at `select(a < b, b - (b - a) % step, a)`.
    end, rest = (
        op.lhs.owner,
        op.lhs.owner.operands[1].owner if isinstance(op.lhs.owner, arith.SubiOp) else None,
    )
    if (
        isinstance(end, arith.SubiOp)
        and isinstance(rest, arith.RemUIOp)
        and (step := constant_of(rest.rhs) or 0) > 0
    ):
        span = expression_of(rest.lhs.op) if isinstance(rest.lhs, OpResult) else None
        is_span = upper - lower in (span, IndexExpr.of(rest.lhs))
        if is_span and (IndexExpr.of(end.lhs), IndexExpr.of(op.rhs)) == (upper, lower):
            point = lower + (upper - lower) // step * step
            return Definition(point, is_less, otherwise=greatest([point, lower]))
    return Definition(IndexExpr.of(op.lhs), is_less)


class Comparison(NamedTuple):
    """The statement `low <= high`, or `low < high` if it is strict."""

    low: Index
    high: Index
    is_strict: bool
    type: Attribute = INDEX
    unsigned: bool = False


def comparisons_in(test: SSAValue, holds: bool, depth: int = 2 * _DEPTH) -> Iterator[Comparison]:
    """Yield comparisons that are all true where the i1 `test` has the value `holds`."""
    op = test.owner
    if isinstance(op, arith.CmpiOp) and is_integer(op.lhs):
        predicate, type = predicate_of(op), op.lhs.type
        if predicate == ("eq" if holds else "ne"):
            yield from (Comparison(a, b, False, type) for a, b in permutations(op.operands))
        elif predicate not in ("eq", "ne"):
            low, high = op.operands if (predicate[1] == "l") == holds else (op.rhs, op.lhs)
            yield Comparison(low, high, (predicate[2] == "t") == holds, type, predicate[0] == "u")
    elif depth and (
        isinstance(op, arith.AndIOp if holds else arith.OrIOp)
        or (holds and isinstance(op, arith.SelectOp) and constant_of(op.rhs) == 0)
    ):
        for operand in op.operands[:2]:
            yield from comparisons_in(operand, holds, depth - 1)


@dataclass(frozen=True)
class Reading:
    expression: IndexExpr
    may_wrap: bool
    """Whether the value is only known to equal the expression in the bits of its type."""


def look_through(index: Index) -> Reading:
    """Expand the sums and constant multiples that define the values in `index`."""
    wrapping: list[Operation] = []

    def write_out(value: SSAValue, depth: int) -> Index:
        op = value.op if isinstance(value, OpResult) and depth else None
        if op is None or (expression := expression_of(op)) is None or not expression.is_linear:
            return value
        if _divisor_of_remainder(op):
            return value
        if may_wrap(op):
            wrapping.append(op)
        return expression.substitute(lambda operand: write_out(operand, depth - 1))

    # What wraps cannot be written out inside a division or a min, so compounds stay as they are.
    sum = IndexExpr.of(index)
    parts = (
        IndexExpr.of(write_out(atom, _DEPTH) if isinstance(atom, SSAValue) else atom) * coefficient
        for atom, coefficient in sum.terms.items()
    )
    return Reading(IndexExpr.sum([sum.offset, *parts]), bool(wrapping))
