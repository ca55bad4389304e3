"""Faults to plant in a function. Each returns whether it found a place to apply."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from random import Random

from xdsl.dialects import affine, arith, scf
from xdsl.dialects.builtin import AffineMapAttr, IndexType, IntegerAttr, IntegerType, i1
from xdsl.ir import Operation, SSAValue
from xdsl.ir.affine import AffineExpr
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.utils.hints import isa

from loopxform.check.running.values import holds_floats
from loopxform.ir.effects import is_effect_free
from loopxform.ir.integers import constant_of
from loopxform.ir.names import op_name


def _pick(function: Operation, random: Random, *kinds: type[Operation]) -> Operation | None:
    ops = [op for op in function.walk() if isinstance(op, kinds)]
    return random.choice(ops) if ops else None


def _combine(op: Operation, position: int, kind: Callable[..., Operation], number: int) -> None:
    old: SSAValue = op.operands[position]
    assert isa(old.type, IntegerType | IndexType)
    constant = arith.ConstantOp(IntegerAttr(number, old.type, truncate_bits=True))
    new = kind(old, constant.result)
    Rewriter.insert_op([constant, new], InsertPoint.before(op))
    op.operands[position] = new.results[0]


def _set_results(op: Operation, name: str, change: Callable[[list[AffineExpr]], object]) -> None:
    attribute = op.properties[name]
    assert isinstance(attribute, AffineMapAttr)
    results = list(attribute.data.results)
    change(results)
    op.properties[name] = AffineMapAttr(replace(attribute.data, results=tuple(results)))


def bound_off_by_one(function: Operation, random: Random) -> bool:
    op, shift = (
        _pick(function, random, scf.ForOp, affine.ForOp, scf.WhileOp),
        random.choice([-1, 1]),
    )
    if isinstance(op, affine.ForOp):
        name = random.choice(["lowerBoundMap", "upperBoundMap"])
        _set_results(op, name, lambda results: results.append(results.pop() + shift))
    elif isinstance(op, scf.ForOp):
        _combine(op, random.randrange(2), arith.AddiOp, shift)
    elif op and (test := _pick(op, Random(0), arith.CmpiOp)):
        _combine(test, 1, arith.AddiOp, shift)
    return op is not None


def ops_swapped(function: Operation, random: Random) -> bool:
    """Move an op with side effects past the next op that has side effects."""
    pairs: list[tuple[Operation, Operation]] = []
    for block in function.walk_blocks():
        effects = [op for op in list(block.ops)[:-1] if not is_effect_free(op)]
        pairs += ((a, b) for a, b in pairwise(effects) if not a.results)
    if not pairs:
        return False
    first, second = random.choice(pairs)
    first.detach()
    Rewriter.insert_op(first, InsertPoint.after(second))
    return True


def guard_dropped(function: Operation, random: Random) -> bool:
    if (op := _pick(function, random, scf.IfOp, arith.SelectOp)) is None:
        return False
    constant = arith.ConstantOp(IntegerAttr(random.choice([-1, -1, 0]), i1))
    Rewriter.insert_op(constant, InsertPoint.before(op))
    op.operands[0] = constant.result
    return True


def step_changed(function: Operation, random: Random) -> bool:
    op = _pick(function, random, scf.ForOp, affine.ForOp)
    if isinstance(op, affine.ForOp):
        op.properties["step"] = IntegerAttr(op.step.value.data + 1, IndexType())
    elif op:
        _combine(op, 2, arith.AddiOp, 1)
    return op is not None


def capped_at_a_tile(function: Operation, random: Random) -> bool:
    op, size = _pick(function, random, scf.ForOp, affine.ForOp), random.choice([8, 16, 32, 48])
    if isinstance(op, affine.ForOp):
        _set_results(op, "upperBoundMap", lambda results: results.append(AffineExpr.constant(size)))
    elif op:
        _combine(op, 1, arith.MinSIOp, size)
    return op is not None


def _loops_around(op: Operation) -> list[scf.ForOp]:
    parent = op.parent_op()
    around = _loops_around(parent) if parent else []
    return [*around, parent] if isinstance(parent, scf.ForOp) else around


def wrong_in_last_tile(function: Operation) -> None:
    """Double the floats that the last nest of `scf.for` loops stores in its last tile.

    That is where every loop over tiles, or else the outermost loop, is in its last iteration. If
    the outermost has a run-time bound, the fault also needs more than one iteration of it.
    """
    writes = ("memref.store", "vector.store", "vector.transfer_write")
    stores = [(op, _loops_around(op)) for op in function.walk() if op_name(op) in writes]
    stores = [(op, loops) for op, loops in stores if loops and holds_floats(op.operands[0].type)]
    # A loop over the remaining time steps has one iteration, so the fault would never show in it.
    stores = [(op, loops) for op, loops in stores if constant_of(loops[0].lb) is not None]
    # The loops over the remainder of a nest come last, and may have no iterations.
    last_memref = stores[-1][0].operands[1]
    for store, loops in stores:
        if store.operands[1] is not last_memref and loops[0] is not stores[-1][1][0]:
            continue
        tiles = [x for x in loops[:-1] if constant_of(x.step) != 1] or loops[:1]
        ops: list[Operation] = [arith.ConstantOp(IntegerAttr(-1, i1))]
        for loop in tiles:
            index, so_far = loop.body.block.args[0], ops[-1]
            ops.append(arith.AddiOp(index, loop.step))
            ops.append(arith.CmpiOp(ops[-1], loop.ub, "sge"))
            ops.append(arith.AndIOp(ops[-1], so_far))
            if loop is loops[0] and constant_of(loop.ub) is None:
                ops.append(arith.CmpiOp(index, loop.lb, "sgt"))
                ops.append(arith.AndIOp(ops[-1], ops[-2]))
        value = store.operands[0]
        ops.append(arith.AddfOp(value, value))
        ops.append(arith.SelectOp(ops[-2], ops[-1], value))
        Rewriter.insert_op(ops, InsertPoint.before(store))
        store.operands[0] = ops[-1].results[0]


MUTATIONS = (bound_off_by_one, ops_swapped, guard_dropped, step_changed, capped_at_a_tile)
