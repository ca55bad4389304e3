"""Collapses the dimensions of a parallel loop, or of a perfect nest of them, into one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from xdsl.dialects.builtin import ArrayAttr
from xdsl.ir import Operation, SSAValue
from xdsl.utils.hints import isa

from ...analysis.builder_choice import own_builder
from ...analysis.carried_values import Invariants, Wiring
from ...analysis.inner_loops import why_imperfect
from ...analysis.invariance import Hoisting
from ...ir.builder import Emitter
from ...ir.editing import block_like, inherit_attributes, move_ops, replace_values
from ...ir.forall import is_mapped
from ...ir.integers import constant_of
from ...ir.iteration_space import IterationSpace
from ...ir.names import op_name
from ...ir.refusal import Refusal
from ...ir.traversal import body_ops, walk
from ...ir.trip_count import Bounds
from ...models import Loop, loop_of
from ...models.loop_like import loop_name
from ...models.registry import as_loop
from ...rewriting.building import attributes_of
from ...rewriting.regrouping import allow_any_grouping, why_reductions_do_not_nest
from .chunks import why_not_in_chunks
from .indices import DividedIndices
from .linear import reuse_counter
from .merged_slots import MergedSlots, merged_name
from .plan import MergePlan
from .rectangular import row_builder
from .rules import Rules, why_bad_step


def parallel_band(outermost: Loop, rules: Rules) -> MergePlan | Refusal:
    if isinstance(builder := own_builder(outermost), Refusal):
        return builder
    if refusal := why_bad_step(outermost):
        return refusal
    hoisting, nest = Hoisting(Invariants(())), [outermost]
    while isinstance(inner := _next_in_nest(nest[-1], rules, hoisting), Loop):
        nest.append(inner)
    dimensions = [dimension for loop in nest for dimension in _dimensions(loop)]
    if len(dimensions) == 1:
        return inner or Refusal("it holds no loop", is_obvious=True)
    if rules.depth == 1:
        return Refusal("depth=1")
    if rules.counts:
        return Refusal("indices=count would add dependences to a parallel loop", kind="dependence")
    for name, hint in attributes_of(outermost).items() if rules.attributes == "equal" else ():
        if isa(hint, ArrayAttr) and len(hint) == len(outermost.ranges) > 1:
            return Refusal(f"attribute {name!r} has an entry for each dimension")
    merged, beyond_depth = dimensions[: rules.depth], dimensions[rules.depth or len(dimensions) :]
    if mapped := next((dimension for dimension in merged if is_mapped(dimension.op)), None):
        return Refusal(f"{loop_name(mapped)} has a mapping to processors", (mapped.op,))
    last = merged[-1].op
    rest = [dimension.ranges[0] for dimension in beyond_depth if dimension.op is last]
    if isinstance(builder := row_builder(merged, len(merged) - 1, rest=rest), Refusal):
        return builder
    if rules.chunk and (refusal := why_not_in_chunks(merged)):
        return refusal
    if isinstance(attributes := rules.kept(outermost, merged[-1:]), Refusal):
        return attributes
    bodies = {dimension.body for dimension in merged if dimension.op is not last}
    return MergePlan(
        loops=tuple(merged),
        wiring=Wiring([outermost], Invariants(())),
        attributes=attributes,
        builder=builder,
        hoisted=tuple(op for op in hoisting.hoistable if op.parent in bodies),
        beyond_depth=tuple(beyond_depth),
        end=Refusal(f"depth={rules.depth}") if beyond_depth else inner,
        first_busy_level=len(merged) - 1,
        chunk=rules.chunk,
    )


def _dimensions(loop: Loop) -> Iterator[Loop]:
    for index, bounds in zip(loop.induction_variables, loop.ranges, strict=True):
        yield replace(loop, induction_variable=index, bounds=None, ranges=(bounds,))


def _next_in_nest(outer: Loop, rules: Rules, hoisting: Hoisting) -> Loop | Refusal | None:
    holders = [op for op in outer.body.ops if op.regions and any(map(loop_of, walk(op)))]
    if not holders:
        return None
    if len(holders) > 1:
        return Refusal(f"{loop_name(outer)} contains {len(holders)} sibling loops", tuple(holders))
    if (inner := loop_of(holders[0])) is None:
        return Refusal(f"the next loop is inside {op_name(holders[0])}", tuple(holders))
    if not inner.is_parallel:
        reason = f"{loop_name(inner)} is sequential; try parallelize or parallel-to-for first"
        return Refusal(reason, (inner.op,))
    hoisting.enter(outer, inner)
    imperfect = why_imperfect(outer, inner)
    return (
        rules.why_out_of_depth(inner, 2)
        or rules.why_unlike(outer, inner)
        or hoisting.why_bounds_stay(inner)
        or why_bad_step(inner)
        or (imperfect and imperfect.explained("the nest is imperfect: "))
        or why_reductions_do_not_nest(outer, inner)
        or inner
    )


def collapse(band: MergePlan, edit: Emitter) -> Operation:
    assert band.builder is not None
    rewriter, nest = edit.rewriter, [dimension.ranges[0] for dimension in band.loops]
    loops = list(map(as_loop, dict.fromkeys(dimension.op for dimension in band.loops)))
    rest = band.unmerged_dimensions
    move_ops(rewriter, band.hoisted, edit.point)
    for bounds in nest:
        edit.reuse(bounds.lower, bounds.upper, bounds.step)
    space = IterationSpace.emit(edit, nest, band.first_busy_level)
    body = block_like([dimension.induction_variable for dimension in (band.loops[0], *rest)])
    body.args[0].name_hint = merged_name(band.loops)
    reuse_counter(band, space, body.args[0], edit)

    indices = DividedIndices(edit, band, space, MergedSlots(body, ()))
    kept = zip((dimension.induction_variable for dimension in rest), body.args[1:], strict=True)
    replace_values(rewriter, {**indices.used_indices(()), **dict(kept)})
    move_ops(rewriter, _ops_of(loops), indices.inside.point)

    # If an outer loop is empty, an unmerged dimension may have a zero step or a poison bound.
    outer = sum(len(loop.ranges) for loop in loops[:-1])
    is_reached = space.runs[outer - 1] if outer else True

    def safe(value: SSAValue) -> SSAValue:
        is_safe = constant_of(value) is not None
        return value if is_safe else edit.value(edit.ints().select(is_reached, value, 1))

    ranges = [Bounds(0, space.total, 1), *(x.ranges[0].substitute(safe) for x in rest)]
    merged = band.builder.build(edit, loops[0], ranges, (), body, loops[-1].yielded)
    inherit_attributes(merged, band.attributes)
    if len(loops) > 1:
        allow_any_grouping(edit, merged)
    edit.replace(loops[0].op, merged.results)
    return merged


def _ops_of(loops: Sequence[Loop]) -> list[Operation]:
    between = (op for outer in loops[:-1] for op in body_ops(outer.body)[:-1])
    return [*between, *body_ops(loops[-1].body)]
