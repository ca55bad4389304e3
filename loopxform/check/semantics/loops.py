"""Loops, executed with Python's `range`, so that no trip-count code is shared with the passes."""

from collections.abc import Callable, Sequence
from math import prod
from typing import cast

from xdsl.dialects import affine, arith
from xdsl.dialects.builtin import IndexType
from xdsl.ir import Attribute, BlockArgument, Operation, Region

from ...ir.affine_maps import applied_maps
from ...models.loop_like import Slot, slots_of
from ..running.compiler import Compiler, Semantics
from ..running.values import (
    POISON,
    Endless,
    Undefined,
    Value,
    signed,
    trip_count,
    width_or_none,
)
from .affine import evaluate, extremum

PARALLEL_LOOPS = ("scf.parallel", "scf.forall", "affine.parallel")
LOOPS = ("scf.for", "scf.while", "affine.for", *PARALLEL_LOOPS)
_WRITE_NOTHING = ("arith.", "math.", "scf.", "affine.apply", "affine.load", "memref.load")


def range_of(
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


def enter(c: Compiler, op: Operation, cost: int, ranges: Sequence[range]) -> None:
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
        range_of(c, op, bounds, type, is_unsigned),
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
        enter(c, op, cost, [numbers])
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


SEMANTICS: dict[str, Semantics] = {
    "scf.for": _scf_for,
    "scf.while": _while,
    "affine.for": _affine_for,
}
