"""Rewrites a band of sequential loops into one loop."""

from xdsl.ir import Block, Operation, SSAValue

from ...ir.builder import Emitter
from ...ir.editing import block_like, inherit_attributes, move_ops, replace_values
from ...ir.iteration_space import IterationSpace
from ...ir.traversal import is_defined_in
from ...ir.trip_count import Bounds
from ...models import LoopBuilder
from ...models.scf import build_while
from .body import BodyBuilder
from .indices import CountedIndices, DividedIndices
from .linear import reuse_counter
from .merged_slots import MergedSlots, merged_name
from .plan import MergePlan
from .stepping import SteppedPosition, Stepper


def merge(band: MergePlan, edit: Emitter) -> Operation:
    outermost, wiring = band.loops[0], band.wiring
    # The results of the outermost loop keep their uses until the merged loop replaces it.
    results = set(outermost.op.results)
    replace_values(edit.rewriter, {k: v for k, v in wiring.stand_ins.items() if k not in results})
    move_ops(edit.rewriter, band.hoisted, edit.point)
    for bounds in (loop.ranges[0] for loop in band.loops):
        ends = (x for x in (bounds.lower, bounds.upper, bounds.step) if isinstance(x, SSAValue))
        edit.reuse(*(end for end in ends if not is_defined_in(end, outermost.op)))

    merged = _into_row(band, band.builder, edit) if band.builder else _into_while(band, edit)
    inherit_attributes(merged, band.attributes)
    finals = dict(zip((slot.result for slot in wiring.varying[0]), merged.results, strict=False))
    edit.replace(outermost.op, [finals.get(x) or wiring.resolve(x) for x in outermost.op.results])
    return merged


def _into_row(band: MergePlan, builder: LoopBuilder, edit: Emitter) -> Operation:
    """Build one counted loop that runs all iterations of a rectangular band."""
    wiring, nest = band.wiring, [loop.ranges[0] for loop in band.loops]
    space = IterationSpace.emit(edit, nest, band.first_busy_level)
    inits = [wiring.resolve(slot.init) for slot in wiring.varying[0]]
    body = Block(arg_types=[space.type, *(init.type for init in inits)])
    body.args[0].name_hint = merged_name(band.loops)
    rebuilt = reuse_counter(band, space, body.args[0], edit)

    def resolve(value: SSAValue) -> SSAValue:
        value = wiring.resolve(value)
        return rebuilt.get(value, value)

    slots = MergedSlots(body, inits)
    indices = (CountedIndices if band.counts else DividedIndices)(edit, band, space, slots)
    BodyBuilder(indices, wiring.varying, resolve).build()
    row = Bounds(0, space.total, 1, space.type, nest[0].unsigned)
    inits = list(slots.inits.values())
    merged = builder.build(edit, band.loops[0], [row], inits, body, slots.following())
    replace_values(edit.rewriter, indices.replacements)
    return merged


def _into_while(band: MergePlan, edit: Emitter) -> Operation:
    """Build the `scf.while` that runs all iterations of an irregular band."""
    steppers = [Stepper.emit(edit, loop, band.loops[0].op) for loop in band.loops]
    pairs = zip(band.wiring.varying, steppers, strict=True)
    varying = [[*slots, stepper.index, stepper.runs] for slots, stepper in pairs]
    body = block_like([slot.iter_arg for slot in varying[0]])
    flag = body.args[-1]
    slots = MergedSlots(body, [band.wiring.resolve(slot.init) for slot in varying[0]])
    position = SteppedPosition(edit, band, steppers, slots)
    BodyBuilder(position, varying, band.wiring.resolve).build()
    merged = build_while(edit, list(slots.inits.values()), flag, slots.following())
    replace_values(edit.rewriter, position.replacements)
    return merged
