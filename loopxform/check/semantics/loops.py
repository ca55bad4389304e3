"""Loops, executed with Python's `range`, so that no trip-count code is shared with the passes."""

from collections.abc import Callable, Sequence
from math import prod
from typing import cast

from xdsl.dialects import affine, arith, scf
from xdsl.dialects.builtin import AnyFloat, FloatAttr, IndexType
from xdsl.ir import Attribute, Block, BlockArgument, Operation, Region

from ...ir.affine_maps import applied_maps
from ...ir.affine_parallel import Reduction, bound_groups, reductions_of, steps_of
from ...ir.forall import forall_bounds
from ...ir.names import name_of
from ...models.loop_like import Slot, slots_of
from ..running.compiler import Compiler, Semantics
from ..running.races import ParallelRun
from ..running.values import (
    POISON,
    Endless,
    Undefined,
    Value,
    points,
    signed,
    trip_count,
    width_or_none,
)
from .affine import evaluate, extremum
from .constants import constant_value

PARALLEL_LOOPS = ("scf.parallel", "scf.forall", "affine.parallel")
LOOPS = ("scf.for", "scf.while", "affine.for", *PARALLEL_LOOPS)
_WRITE_NOTHING = ("arith.", "math.", "scf.", "affine.apply", "affine.load", "memref.load")


def _range(
    c: Compiler, op: Operation, bounds: Sequence[int], type: Attribute, is_unsigned: bool = False
) -> Callable[[], range]:
    r, (lower, upper, step), width = c.registers, bounds, width_or_none(type) or 64
    mask = (1 << width) - 1 if is_unsigned else -1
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


def _enter(c: Compiler, op: Operation, cost: int, ranges: Sequence[range]) -> None:
    """Record that the loop was entered. Each iteration takes at least `cost` fuel."""
    if all(ranges):
        c.machine.state.entered.add(op)
        c.machine.expect(prod(map(trip_count, ranges)) * cost)


def counted(
    c: Compiler,
    op: Operation,
    bounds: Sequence[int],
    type: Attribute,
    is_unsigned: bool,
    induction_variable: BlockArgument,
    slots: Sequence[Slot],
) -> None:
    r, values, width = (
        c.registers,
        _range(c, op, bounds, type, is_unsigned),
        width_or_none(type) or 64,
    )
    region = cast(Region, induction_variable.block.parent)
    body = c.region(region, frees_stack=True, yields=[slot.yielded for slot in slots])
    index, run, cost = c.register(induction_variable), body.run, c.least_ops(region)
    inits = c.registers_of(slot.init for slot in slots)
    iter_args = c.registers_of(slot.iter_arg for slot in slots)
    results = c.registers_of(slot.result for slot in slots)

    def step() -> None:
        numbers = values()
        _enter(c, op, cost, [numbers])
        passed_on = [r[x] for x in inits]
        for r[index] in (signed(x, width) for x in numbers) if is_unsigned else numbers:
            if passed_on:
                for number, value in zip(iter_args, passed_on, strict=True):
                    r[number] = value
            passed_on = run()
        for number, value in zip(results, passed_on, strict=True):
            r[number] = value

    c.emit(step)


def _scf_for(c: Compiler, op: Operation) -> None:
    body, is_unsigned = op.regions[0].block, "unsignedCmp" in op.attributes
    bounds, type = c.registers_of(op.operands[:3]), op.operands[0].type
    counted(c, op, bounds, type, is_unsigned, body.args[0], slots_of(op, body))


def _affine_for(c: Compiler, op: Operation) -> None:
    assert isinstance(op, affine.ForOp)
    lowers, uppers = (evaluate(c, bound) for bound in applied_maps(op))
    bounds = [extremum(c, max, lowers), extremum(c, min, uppers), c.constant(op.step.value.data)]
    body = op.body.block
    counted(c, op, bounds, IndexType(), False, body.args[0], slots_of(op, body))


def _is_same_integer(a: Value, b: Value) -> bool:
    return a is b if a is POISON or b is POISON else a == b


def _while(c: Compiler, op: Operation) -> None:
    before, after = map(c.region, op.regions)
    # Such a loop has no state but its integers, so it never ends if they repeat.
    only_counts = all(map(width_or_none, op.operand_types)) and all(
        x.name.startswith(_WRITE_NOTHING) for x in op.walk()
    )

    def compute(*passed_on: Value) -> Sequence[Value]:
        while True:
            more, *forwarded = c.call(before, passed_on)
            if not more:
                return forwarded
            c.machine.state.entered.add(op)
            previous, passed_on = passed_on, tuple(c.call(after, forwarded))
            if only_counts and all(map(_is_same_integer, previous, passed_on)):
                raise Endless

    c.define(op, compute)


def _parallel(
    c: Compiler,
    op: Operation,
    bounds: Sequence[Sequence[int]],
    inits: list[int],
    combiners: Sequence[Region],
) -> None:
    """Compile a parallel loop. It runs in row-major order or the reverse, which the op allows."""
    ranges = [_range(c, op, x, IndexType()) for x in zip(*bounds, strict=True)]
    body, reducers = c.region(op.regions[0], frees_stack=True), list(map(c.region, combiners))
    title = f"{op.name} ({', '.join(name_of(x, 'unnamed') for x in op.regions[0].block.args)})"

    def compute(*_: Value) -> Sequence[Value]:
        dimensions = [values() for values in ranges]
        _enter(c, op, c.least_ops(op.regions[0]), dimensions)
        totals = [c.registers[x] for x in inits]
        state, run = c.machine.state, ParallelRun(title)
        if state.inputs.backwards:
            dimensions = [dimension[::-1] for dimension in dimensions]
        state.parallel.append(run)
        for run.trip in points(dimensions):
            parts = zip(reducers, totals, c.call(body, run.trip), strict=True)
            totals = [c.call(reducer, pair)[0] for reducer, *pair in parts]
        state.parallel.pop()
        return totals

    c.define(op, compute)


def _scf_parallel(c: Compiler, op: Operation) -> None:
    assert isinstance(op, scf.ParallelOp)
    assert op.body.block.last_op is not None
    bounds = [c.registers_of(x) for x in (op.lowerBound, op.upperBound, op.step)]
    _parallel(c, op, bounds, c.registers_of(op.initVals), op.body.block.last_op.regions)


def _forall(c: Compiler, op: Operation) -> None:
    if op.results:
        c.refuse("the checker cannot run an scf.forall with shared outputs")
        return
    sides = forall_bounds(op)
    bounds = [[c.constant(x) if isinstance(x, int) else c.register(x) for x in y] for y in sides]
    _parallel(c, op, bounds, [], [])


def _identity(c: Compiler, reduction: Reduction, type: Attribute) -> Value:
    identity, width = reduction.identity, width_or_none(type)
    if reduction.combiner is None:
        return POISON
    if isinstance(identity, str):
        return signed((1 << (width or 64) - 1) - (identity == "greatest"), width or 64)
    if width:
        return identity
    return constant_value(FloatAttr(identity, cast(AnyFloat, type)), type, c.machine.ieee)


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
    inits = [c.constant(_identity(c, *reduction)) for reduction in reductions]
    _parallel(c, op, bounds, inits, [_combiner(*reduction) for reduction in reductions])


SEMANTICS: dict[str, Semantics] = {
    "scf.for": _scf_for,
    "scf.while": _while,
    "scf.parallel": _scf_parallel,
    "scf.forall": _forall,
    "affine.for": _affine_for,
    "affine.parallel": _affine_parallel,
}
