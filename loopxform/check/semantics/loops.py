"""Loops, as Python's `range` has them. None of the passes' trip-count code is used."""

from collections.abc import Callable, Sequence
from itertools import product
from math import prod
from typing import cast

from xdsl.dialects import affine, arith, scf
from xdsl.dialects.builtin import AnyFloat, FloatAttr, IndexType
from xdsl.ir import Attribute, Block, Operation, Region

from ...ir.affine_maps import applied_maps
from ...ir.affine_parallel import Reduction, bound_groups, reductions_of, steps_of
from ..compiler import Body, Compiler, Semantics
from ..values import POISON, OutOfFuel, Undefined, Value, signed, width_or_none
from .affine import evaluate, extremum
from .arith import constant_value

LOOPS = ("scf.for", "scf.while", "scf.parallel", "affine.for", "affine.parallel")


def _range(
    c: Compiler, op: Operation, bounds: Sequence[int], type: Attribute
) -> Callable[[], range]:
    r, (lower, upper, step) = c.registers, bounds
    width, is_unsigned = width_or_none(type) or 64, "unsignedCmp" in op.attributes
    mask = (1 << width) - 1 if is_unsigned and isinstance(op, scf.ForOp) else -1
    greatest = mask if mask > 0 else (1 << (width - 1)) - 1
    is_constant = all(isinstance(x.owner, arith.ConstantOp) for x in op.operands[:3])
    trusted = c.machine.overflow == "auto" and isinstance(type, IndexType) and not is_constant
    must_not_wrap = trusted or c.machine.overflow == "undefined"

    def values() -> range:
        start, stop, stride = r[lower] & mask, r[upper] & mask, r[step] & mask
        if stride <= 0:
            raise Undefined(f"a loop has the step {stride}")
        if start < stop and must_not_wrap and range(start, stop, stride)[-1] + stride > greatest:
            raise Undefined("the last increment of a loop overflows")
        return range(start, stop, stride)

    return values


def _enter(c: Compiler, op: Operation, body: Body, ranges: Sequence[range]) -> None:
    """Give up at once on a loop that cannot finish."""
    if all(ranges):
        c.machine.state.entered.add(op)
        if prod((x.stop - x.start) // x.step for x in ranges) * body.cost > c.machine.fuel:
            raise OutOfFuel


def _counted(c: Compiler, op: Operation, bounds: Sequence[int], type: Attribute) -> None:
    r, values, body = (
        c.registers,
        _range(c, op, bounds, type),
        c.region(op.regions[0], frees_stack=True),
    )
    (index, *iter_args), run = body.arguments, body.run
    inits = c.registers_of(op.operands[len(op.operands) - len(op.results) :])
    results, width = c.registers_of(op.results), width_or_none(type) or 64
    is_unsigned = "unsignedCmp" in op.attributes

    def step() -> None:
        numbers = values()
        _enter(c, op, body, [numbers])
        carried = [r[x] for x in inits]
        for r[index] in (signed(x, width) for x in numbers) if is_unsigned else numbers:
            if carried:
                for number, value in zip(iter_args, carried, strict=True):
                    r[number] = value
            carried = run()
        for number, value in zip(results, carried, strict=True):
            r[number] = value

    c.emit(step)


def _scf_for(c: Compiler, op: Operation) -> None:
    _counted(c, op, c.registers_of(op.operands[:3]), op.operands[0].type)


def _affine_for(c: Compiler, op: Operation) -> None:
    assert isinstance(op, affine.ForOp)
    lowers, uppers = (evaluate(c, bound) for bound in applied_maps(op))
    bounds = [extremum(c, max, lowers), extremum(c, min, uppers), c.constant(op.step.value.data)]
    _counted(c, op, bounds, IndexType())


def call(c: Compiler, body: Body, arguments: Sequence[Value]) -> list[Value]:
    for number, value in zip(body.arguments, arguments, strict=True):
        c.registers[number] = value
    return body.run()


def _while(c: Compiler, op: Operation) -> None:
    before, after = map(c.region, op.regions)

    def compute(*carried: Value) -> Sequence[Value]:
        while True:
            more, *forwarded = call(c, before, carried)
            if not more:
                return forwarded
            c.machine.state.entered.add(op)
            carried = tuple(call(c, after, forwarded))

    c.define(op, compute)


def _parallel(
    c: Compiler,
    op: Operation,
    bounds: Sequence[Sequence[int]],
    inits: list[int],
    combiners: Sequence[Region],
) -> None:
    """In row-major order, which is one of the orders that the op allows."""
    ranges = [_range(c, op, x, IndexType()) for x in zip(*bounds, strict=True)]
    body, reducers = c.region(op.regions[0], frees_stack=True), list(map(c.region, combiners))

    def compute(*_: Value) -> Sequence[Value]:
        dimensions = [values() for values in ranges]
        _enter(c, op, body, dimensions)
        totals = [c.registers[x] for x in inits]
        for indices in product(*dimensions) if all(dimensions) else ():
            parts = zip(reducers, totals, call(c, body, indices), strict=True)
            totals = [call(c, reducer, pair)[0] for reducer, *pair in parts]
        return totals

    c.define(op, compute)


def _scf_parallel(c: Compiler, op: Operation) -> None:
    assert isinstance(op, scf.ParallelOp)
    assert op.body.block.last_op is not None
    bounds = [c.registers_of(x) for x in (op.lowerBound, op.upperBound, op.step)]
    _parallel(c, op, bounds, c.registers_of(op.initVals), op.body.block.last_op.regions)


def _identity(reduction: Reduction, type: Attribute) -> Value:
    identity, width = reduction.identity, width_or_none(type)
    if reduction.combiner is None:
        return POISON
    if isinstance(identity, str):
        return signed((1 << (width or 64) - 1) - (identity == "greatest"), width or 64)
    return identity if width else constant_value(FloatAttr(identity, cast(AnyFloat, type)), type)


def _combiner(reduction: Reduction, type: Attribute) -> Region:
    block = Block(arg_types=[type, type])
    if reduction.combiner is not None:
        block.add_op(cast(Callable[..., Operation], reduction.combiner)(*block.args))
    block.add_op(scf.ReduceReturnOp(block.last_op or block.args[1]))
    return Region(block)


def _affine_parallel(c: Compiler, op: Operation) -> None:
    lowers, uppers = (evaluate(c, bound) for bound in applied_maps(op))
    bounds = [
        [extremum(c, max, group) for group in bound_groups(op, "lower", lowers)],
        [extremum(c, min, group) for group in bound_groups(op, "upper", uppers)],
        list(map(c.constant, steps_of(op))),
    ]
    reductions = list(zip(reductions_of(op) or (), op.result_types, strict=True))
    inits = [c.constant(_identity(*reduction)) for reduction in reductions]
    _parallel(c, op, bounds, inits, [_combiner(*reduction) for reduction in reductions])


SEMANTICS: dict[str, Semantics] = dict(
    zip(LOOPS, (_scf_for, _while, _scf_parallel, _affine_for, _affine_parallel), strict=True)
)
