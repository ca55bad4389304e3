"""Parallel loops, whose iterations run one after another while races are looked for."""

from collections.abc import Callable, Iterator, Sequence
from typing import cast

from xdsl.dialects import scf
from xdsl.dialects.builtin import AnyFloat, FloatAttr, IndexType
from xdsl.ir import Attribute, Block, Operation, Region

from ...ir.affine_maps import applied_maps
from ...ir.affine_parallel import Reduction, bound_groups, reductions_of, steps_of
from ...ir.forall import forall_bounds
from ...ir.names import name_of
from ..running.compiler import Compiler, Semantics
from ..running.races import ParallelRun
from ..running.tensors import Tensor
from ..running.values import (
    POISON,
    Value,
    points,
    signed,
    width_or_none,
)
from .affine import evaluate, extremum
from .constants import constant_value
from .loops import enter, range_of
from .tensors import write_slice

PARALLEL_INSERT = "tensor.parallel_insert_slice"


def _parallel(
    c: Compiler,
    op: Operation,
    bounds: Sequence[Sequence[int]],
    inits: list[int],
    combiners: Sequence[Region],
) -> None:
    """Compile a parallel loop that reduces the values which its body yields."""
    body, reducers = c.region(op.regions[0], frees_stack=True), list(map(c.region, combiners))
    iterations = _iterations(c, op, bounds)

    def compute(*_: Value) -> Sequence[Value]:
        totals = [c.registers[x] for x in inits]
        for indices in iterations():
            parts = zip(reducers, totals, c.call(body, indices), strict=True)
            totals = [c.call(reducer, pair)[0] for reducer, *pair in parts]
        return totals

    c.define(op, compute)


def _iterations(
    c: Compiler, op: Operation, bounds: Sequence[Sequence[int]]
) -> Callable[[], Iterator[tuple[int, ...]]]:
    """Return a function that yields the indices of a parallel loop, and watches it for races.

    They come in row-major order or the reverse, which the op allows.
    """
    ranges = [range_of(c, op, x, IndexType()) for x in zip(*bounds, strict=True)]
    names = (name_of(x, "unnamed") for x in op.regions[0].block.args[: len(ranges)])
    title = f"{op.name} ({', '.join(names)})"

    def iterations() -> Iterator[tuple[int, ...]]:
        dimensions = [values() for values in ranges]
        enter(c, op, c.least_ops(op.regions[0]), dimensions)
        state, run = c.machine.state, ParallelRun(title)
        if state.inputs.backwards:
            dimensions = [dimension[::-1] for dimension in dimensions]
        state.parallel.append(run)
        for run.trip in points(dimensions):
            yield run.trip
        state.parallel.pop()

    return iterations


def _scf_parallel(c: Compiler, op: Operation) -> None:
    assert isinstance(op, scf.ParallelOp)
    assert op.body.block.last_op is not None
    bounds = [c.registers_of(x) for x in (op.lowerBound, op.upperBound, op.step)]
    _parallel(c, op, bounds, c.registers_of(op.initVals), op.body.block.last_op.regions)


def _forall(c: Compiler, op: Operation) -> None:
    sides = forall_bounds(op)
    bounds = [[c.constant(x) if isinstance(x, int) else c.register(x) for x in y] for y in sides]
    block, iterations = op.regions[0].block, _iterations(c, op, bounds)
    body, shared = c.region(op.regions[0], frees_stack=True), block.args[len(sides[0]) :]
    inserts = list(cast(Operation, block.last_op).regions[0].ops)
    if any(x.name != PARALLEL_INSERT or x.operands[1] not in shared for x in inserts):
        c.refuse(f"the checker cannot run an scf.forall that does not end in {PARALLEL_INSERT}")
        return
    writes = [(x, shared.index(x.operands[1]), c.registers_of(x.operands)) for x in inserts]

    def compute(*operands: Value) -> Sequence[Value]:
        # Each iteration reads the outputs as they were, and writes to copies of them.
        inits = operands[len(operands) - len(shared) :]
        results = list(map(c.machine.writable, inits))
        for indices in iterations():
            c.call(body, [*indices, *inits])
            for insert, output, registers in writes:
                source, _, *rest = (c.registers[x] for x in registers)
                write_slice(c.machine, insert, source, results[output], rest)
        return list(map(Tensor.of, results))

    c.define(op, compute)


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
    "scf.parallel": _scf_parallel,
    "scf.forall": _forall,
    "affine.parallel": _affine_parallel,
}
