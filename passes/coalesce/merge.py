"""Rewrites a band into one loop."""

from collections.abc import Sequence

from xdsl.dialects import affine, scf
from xdsl.dialects.builtin import AffineMapAttr
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.ir.affine import AffineExpr, AffineMap
from xdsl.rewriter import InsertPoint

from loopxform.affine_lowering import lower_invalidated
from loopxform.builder import Emitter
from loopxform.editing import body_ops, move_ops, replace_op, replace_values
from loopxform.integers import INDEX, Int, constant_of
from loopxform.models import Loop
from loopxform.trip_count import Bounds, IterationSpace

from .band import Band


def merge(band: Band, emitter: Emitter) -> Operation:
    outermost, wiring, rewriter = band.loops[0], band.wiring, emitter.rewriter
    emitter = emitter.before(outermost.op)
    # The outermost results keep their uses until the merged loop takes them over.
    results = set(outermost.op.results)
    users = replace_values(
        rewriter, {k: v for k, v in wiring.stand_ins.items() if k not in results}
    )
    move_ops(rewriter, band.hoisted, InsertPoint.before(outermost.op))
    nest = [loop.bounds for loop in band.loops if loop.bounds]

    innermost_slots = wiring.carried[0]
    for level in range(len(nest) - 1):
        inner_of = {outer: inner for inner, outer in wiring.threads(level).items()}
        innermost_slots = [inner_of[slot] for slot in innermost_slots]

    for bounds in nest:
        emitter.reuse(bounds.lower, bounds.upper, bounds.step)
    space = IterationSpace.emit(emitter, nest)
    inits = [wiring.resolve(slot.init) for slot in wiring.carried[0]]
    body = Block(arg_types=[space.type, *(init.type for init in inits)])
    merged = _empty_loop(emitter, outermost, space, inits, body)

    inside = emitter.at(InsertPoint.at_end(body))
    recover = _affine_indices if isinstance(merged, affine.ForOp) else _indices
    indices = recover(inside, nest, space, body.args[0])
    replacements: dict[SSAValue, SSAValue] = {
        loop.induction_variable: inside.value(index, loop.induction_variable.type)
        for loop, index in zip(band.loops, indices, strict=True)
    }
    replacements.update(zip((s.iter_arg for s in innermost_slots), body.args[1:], strict=True))
    inner_loops = {loop.op for loop in band.loops}
    for loop in band.loops:
        ops = [op for op in body_ops(loop.body) if op not in inner_loops]
        move_ops(rewriter, ops, inside.point)
    terminator = band.loops[-1].body.last_op
    assert terminator is not None
    terminator.operands = [wiring.resolve(slot.yielded) for slot in innermost_slots]
    move_ops(rewriter, [terminator], inside.point)
    users += replace_values(rewriter, replacements)

    finals = dict(zip((slot.result for slot in wiring.carried[0]), merged.results, strict=True))
    users += replace_op(
        rewriter,
        outermost.op,
        [finals.get(result) or wiring.resolve(result) for result in outermost.op.results],
    )
    lower_invalidated(users, emitter)
    return merged


def _empty_loop(
    emitter: Emitter, like: Loop, space: IterationSpace, inits: Sequence[SSAValue], body: Block
) -> Operation:
    types = [init.type for init in inits]
    if isinstance(like.op, affine.ForOp):
        total = constant_of(space.total)
        assert total is not None
        loop = affine.ForOp.from_region((), (), inits, types, 0, total, Region(body))
    else:
        bounds = [emitter.value(bound, space.type) for bound in (0, space.total, 1)]
        loop = scf.ForOp.create(
            operands=[*bounds, *inits], result_types=types, regions=[Region(body)]
        )
    loop.attributes.update(like.op.attributes)
    return emitter.insert(loop)


def _indices(
    emitter: Emitter, nest: Sequence[Bounds], space: IterationSpace, counter: SSAValue
) -> list[Int]:
    ints = emitter.ints(space.type)
    trips: list[Int] = []
    rest: Int = counter
    for count in space.counts[:0:-1]:
        trips.append(ints.rem(rest, count))
        rest = ints.div(rest, count)
    trips.append(0 if nest[0].count == 1 else rest)
    return [b.emit_value(emitter, t, space.type) for b, t in zip(nest, trips[::-1], strict=True)]


def _affine_indices(
    emitter: Emitter, nest: Sequence[Bounds], space: IterationSpace, counter: SSAValue
) -> list[Int]:
    indices: list[Int] = []
    stride = 1
    for bounds in reversed(nest):
        assert isinstance(bounds.lower, int)
        assert isinstance(bounds.step, int)
        count = bounds.count if bounds.count and space.total else 1
        trip = AffineExpr.dimension(0)
        trip = trip if stride == 1 else trip // stride
        trip = trip if bounds is nest[0] else trip % count
        map = AffineMapAttr(AffineMap(1, 0, (trip * bounds.step + bounds.lower,)))
        indices.append(emitter.compute(affine.ApplyOp, (counter,), INDEX, {"map": map}))
        stride *= count
    return indices[::-1]
