"""Rewrites a band into one loop."""

from xdsl.ir import Block, Operation, SSAValue

from ...ir.builder import Emitter
from ...ir.editing import move_ops, replace_values
from ...ir.iteration_space import IterationSpace
from ...ir.trip_count import Bounds
from ..building import close_loop
from .band import Band
from .body import BodyBuilder
from .indices import CountedIndices, DividedIndices
from .linear import reuse_counter
from .merged_slots import MergedSlots


def merge(band: Band, edit: Emitter) -> Operation:
    outermost, wiring, rewriter = band.loops[0], band.wiring, edit.rewriter
    # The outermost results keep their uses until the merged loop takes them over.
    results = set(outermost.op.results)
    replace_values(rewriter, {k: v for k, v in wiring.stand_ins.items() if k not in results})
    move_ops(rewriter, band.hoisted, edit.point)

    nest = [loop.ranges[0] for loop in band.loops]
    for bounds in nest:
        edit.reuse(bounds.lower, bounds.upper, bounds.step)
    space = IterationSpace.emit(edit, nest, band.first_busy_level)
    inits = [wiring.resolve(slot.init) for slot in wiring.varying[0]]
    body = Block(arg_types=[space.type, *(init.type for init in inits)])
    slots, (counter, *arguments) = MergedSlots(body, inits), body.args
    names = (loop.induction_variable.name_hint for loop in band.loops)
    counter.name_hint = "_".join(filter(None, names)) or None

    rebuilt = reuse_counter(band, space, counter, edit)

    def resolve(value: SSAValue) -> SSAValue:
        value = wiring.resolve(value)
        return rebuilt.get(value, value)

    kind = CountedIndices if band.counts else DividedIndices
    indices = kind(edit, band.builder, nest, space, slots)
    layout = BodyBuilder(band, indices, resolve)
    slots.nexts.update(zip(arguments, layout.build(arguments), strict=True))
    indices.advance()

    row = Bounds(0, space.total, 1, space.type, nest[0].unsigned)
    inits, nexts = list(slots.inits.values()), [slots.nexts[argument] for argument in slots.inits]
    merged = close_loop(edit, band.builder, outermost, [row], inits, body, nexts)
    replace_values(rewriter, layout.replacements)
    finals = dict(zip((slot.result for slot in wiring.varying[0]), merged.results, strict=False))
    edit.replace(outermost.op, [finals.get(x) or resolve(x) for x in outermost.op.results])
    return merged
