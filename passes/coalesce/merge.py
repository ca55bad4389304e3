"""Rewrites a band into one loop."""

from xdsl.dialects import affine, scf
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint

from loopxform.builder import Emitter
from loopxform.editing import move_ops, replace_op, replace_values
from loopxform.integers import constant_of
from loopxform.trip_count import IterationSpace

from .band import Band
from .body import BodyBuilder
from .carried import Carried
from .indices import AffineIndices, CountedIndices, DividedIndices
from .linear import reuse_counter


def merge(band: Band, emitter: Emitter) -> Operation:
    outermost, wiring, rewriter = band.loops[0].op, band.wiring, emitter.rewriter
    emitter = emitter.before(outermost)
    # The outermost results keep their uses until the merged loop takes them over.
    results = set(outermost.results)
    replace_values(rewriter, {k: v for k, v in wiring.stand_ins.items() if k not in results})
    move_ops(rewriter, band.hoisted, emitter.point)

    nest = [loop.bounds for loop in band.loops if loop.bounds]
    for bounds in nest:
        emitter.reuse(bounds.lower, bounds.upper, bounds.step)
    space = IterationSpace.emit(emitter, nest, band.first_busy_level)
    inits = [wiring.resolve(slot.init) for slot in wiring.carried[0]]
    body = Block(arg_types=[space.type, *(init.type for init in inits)])
    carried, arguments = Carried(body, inits), body.args[1:]

    rebuilt = reuse_counter(band.loops, space, body.args[0], emitter)

    def resolve(value: SSAValue) -> SSAValue:
        value = wiring.resolve(value)
        return rebuilt.get(value, value)

    is_affine = isinstance(outermost, affine.ForOp)
    kind = CountedIndices if band.counts else AffineIndices if is_affine else DividedIndices
    indices = kind(emitter, nest, space, carried)
    builder = BodyBuilder(band, indices, resolve)
    carried.nexts.update(zip(arguments, builder.build(arguments), strict=True))
    indices.advance()
    merged = _close_loop(emitter, outermost, space, carried)
    replace_values(rewriter, builder.replacements)

    finals = dict(zip((slot.result for slot in wiring.carried[0]), merged.results, strict=False))
    replace_op(rewriter, outermost, [finals.get(x) or resolve(x) for x in outermost.results])
    return merged


def _close_loop(
    emitter: Emitter, like: Operation, space: IterationSpace, carried: Carried
) -> Operation:
    inits, body = list(carried.starts.values()), Region(carried.body)
    types = [init.type for init in inits]
    nexts = [carried.nexts[argument] for argument in carried.starts]
    if isinstance(like, affine.ForOp):
        total = constant_of(space.total)
        assert total is not None
        loop = affine.ForOp.from_region((), (), inits, types, 0, total, body)
        terminator = affine.YieldOp.create(operands=nexts)
    else:
        bounds = [emitter.value(bound, space.type) for bound in (0, space.total, 1)]
        loop = scf.ForOp.create(operands=[*bounds, *inits], result_types=types, regions=[body])
        terminator = scf.YieldOp.create(operands=nexts)
    emitter.at(InsertPoint.at_end(carried.body)).insert(terminator)
    loop.attributes.update(like.attributes)
    return emitter.insert(loop)
