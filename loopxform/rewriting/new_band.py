"""Builds a new nest around the body of a band. Tiling, interchange and skewing use this."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint

from ..analysis.bands import Band, Dimension
from ..analysis.builder_choice import builder_for
from ..analysis.reductions import Accumulation, accumulation_of
from ..ir.affine_validity import is_top_level
from ..ir.builder import Emitter
from ..ir.editing import inherit_attributes, move_ops, replace_values
from ..ir.expressions import IndexExpr
from ..ir.refusal import Refusal
from ..ir.traversal import body_ops, walk
from ..ir.trip_count import Bounds
from ..lowering.affine import why_not_lowerable
from ..lowering.edit import why_results_must_stay
from ..models import LoopBuilder
from ..models.ranges import Ranges
from ..models.registry import builder_of
from .building import attributes_of, compute_sums, derived_name, erase_if_unused
from .regrouping import allow_any_order, combiners_of, identity_for
from .sizes import SizeTest, implied_by_accesses
from .speculation import Unsafe, place_for_selects, safe_values, unsafe_values
from .versions import keep_fallback

Values = dict[SSAValue, SSAValue]


@dataclass(frozen=True)
class Axis:
    """One induction variable of the new nest."""

    of: Dimension
    index: SSAValue
    """The value by which inner bounds refer to this axis: the old one, or a placeholder."""
    bounds: Bounds
    name: str | None
    prepare: Callable[[Emitter, Values], None] | None = None
    """Emits the values of the placeholders in `bounds`, directly before the loop."""
    old: IndexExpr | None = None
    """In a skewed nest, the old index in terms of the axes. It and `bounds` must not overflow."""
    keeps_attributes: bool = True

    @property
    def is_tile(self) -> bool:
        return self.index is not self.of.index and self.old is None


@dataclass(frozen=True)
class NewBand:
    band: Band
    levels: Sequence[tuple[LoopBuilder, Sequence[Axis]]]
    """The new loops. Adjacent axes that come from one parallel loop stay in one loop."""
    accumulations: Sequence[Accumulation]
    unsafe: Unsafe
    keeps_order: bool
    size_test: SizeTest | None = None
    """If this is set, the new nest is built under that test, and the old one is the fallback."""

    @staticmethod
    def plan(band: Band, axes: Sequence[Axis], keeps_order: bool) -> "NewBand | Refusal":
        accumulations: list[Accumulation] = []
        for _, slot in () if keeps_order else band.threads:
            if isinstance(found := accumulation_of(slot), Refusal):
                return found
            accumulations.append(found)
        # Skewing alone evaluates each bound exactly when the old nest did.
        is_in_place = keeps_order and all(x.old for x in axes)
        new = [(x.of, x.bounds) for x in axes]
        unsafe: Unsafe | Refusal = {} if is_in_place else unsafe_values(band, new)
        if isinstance(unsafe, Refusal):
            return unsafe
        if isinstance(levels := _levels(band, axes), Refusal):
            return levels
        root = band.loops[0].op
        if len(levels) > 1 and None in combiners_of(root):
            return Refusal(
                "each tile must start from the identity of a reduction, which is not known"
            )
        refusal = why_results_must_stay(root)
        if unsafe and not is_top_level(place_for_selects(band, unsafe).parent_region()):
            refusal = refusal or why_not_lowerable(walk(root))
        return refusal or NewBand(band, levels, accumulations, unsafe, keeps_order)

    @staticmethod
    def within_range(
        band: Band, plan: Callable[[Ranges], "NewBand | Refusal"], keeps_outermost: bool
    ) -> "NewBand | Refusal":
        """Call `plan`, and if its bounds may overflow, call it again with bounds on the sizes."""

        def assuming(facts: Sequence[IndexExpr]) -> "NewBand | Refusal":
            known = Ranges(band.loops[0].op)
            known.assume(facts)
            return plan(known)

        if not isinstance(first := assuming(()), Refusal) or first.kind != "undefined":
            return first
        implied = list(implied_by_accesses(band)) if keeps_outermost else ()
        if implied and not isinstance(found := assuming(implied), Refusal):
            return found
        if (test := SizeTest.of(band)) is None:
            return first
        if not isinstance(found := assuming(test.facts), Refusal):
            return replace(found, size_test=test)
        # If the test would rule out the overflow, report the obstacle that remains.
        return first if found.kind == "undefined" else found

    @property
    def remark(self) -> str:
        """The text to append to the remark of the pass, if any."""
        return (
            ", under a run-time test that the new bounds do not overflow" if self.size_test else ""
        )

    def apply(self, edit: Emitter) -> list[Operation]:
        """Replace the band, and return the new loops, outermost first."""
        band, root = self.band, self.band.loops[0]
        edit = edit.before(root.op)
        move_ops(edit.rewriter, band.hoisted, edit.point)
        if self.size_test:
            keep_fallback(edit, self.size_test.emit(edit), [root.op])
            edit = edit.before(root.op)
        if not self.keeps_order:
            allow_any_order(edit, self.accumulations, updates_in=root.op)
        replace_values(edit.rewriter, band.stand_ins)
        inits = [band.stand_ins.get(slot.init, slot.init) for slot, _ in band.threads]
        made = self._build(edit, 0, safe_values(edit, band, self.unsafe), inits, Ranges(root.op))
        results: Values = dict(zip(root.op.results, made[0].results, strict=False))
        if not root.is_parallel:
            results = dict(zip((x.result for x, _ in band.threads), made[0].results, strict=True))
        edit.replace(root.op, [results.get(x) or band.stand_ins[x] for x in root.op.results])
        return made

    def _build(
        self, edit: Emitter, level: int, values: Values, inits: Sequence[SSAValue], known: Ranges
    ) -> list[Operation]:
        builder, axes = self.levels[level]
        like, ranges = axes[0].of.loop, list[Bounds]()
        for axis in axes:
            if axis.prepare:
                axis.prepare(edit, values)
            ranges.append(axis.bounds.substitute(lambda value: values.get(value, value)))
            if not builder.is_affine and axis.old:
                for end in (ranges[-1].lower, ranges[-1].upper):
                    edit.ints(axis.bounds.type, never_wraps=True).evaluate(end, known)
            elif not builder.is_affine:
                compute_sums(edit, ranges[-1], known)
        body = Block(arg_types=[*(x.type for x in ranges), *(x.type for x in inits)])
        for axis, bounds, index in zip(axes, ranges, body.args, strict=False):
            values[axis.index], index.name_hint = index, axis.name
            known.add_loop(index, bounds)
        iter_args, inside = body.args[len(axes) :], edit.at(InsertPoint.at_end(body))
        for iter_arg, (outermost, _) in zip(iter_args, self.band.threads, strict=True):
            iter_arg.name_hint = (
                None if level + 1 == len(self.levels) else outermost.iter_arg.name_hint
            )
        if level + 1 < len(self.levels):
            made = self._build(inside, level + 1, values, iter_args, known)
            yielded = made[0].results
        else:
            made, yielded = [], self._fill(inside, values, iter_args)
        if level and like.is_parallel:
            inits = [identity_for(edit, op) for op in combiners_of(like.op) if op]
        new = builder.build(edit, like, ranges, inits, body, yielded)
        if axes[0].keeps_attributes and not axes[0].is_tile:
            inherit_attributes(new, attributes_of(like))
        return [new, *made]

    def _fill(
        self, inside: Emitter, values: Values, iter_args: Sequence[SSAValue]
    ) -> Sequence[SSAValue]:
        band, innermost = self.band, self.band.loops[-1]
        for builder, axes in self.levels:
            values.update(
                {x.of.index: _old_index(inside, builder, x, values) for x in axes if x.old}
            )
        replacements: Values = {index: values[index] for index in band.indices}
        replacements.update(zip((x.iter_arg for _, x in band.threads), iter_args, strict=True))
        between = [op for loop in band.loops[:-1] for op in body_ops(loop.body)[:-1]]
        replace_values(inside.rewriter, replacements)
        move_ops(inside.rewriter, [*between, *body_ops(innermost.body)], inside.point)
        yielded = (
            innermost.yielded if innermost.is_parallel else [x.yielded for _, x in band.threads]
        )
        yielded = [band.stand_ins.get(x, x) for x in yielded]
        # Drop the operands of the old loops, so that ops which only computed bounds can be erased.
        for loop in band.loops[1:]:
            loop.op.operands = ()
        for op in reversed(between):
            erase_if_unused(inside, op)
        return [replacements.get(value, value) for value in yielded]


def _old_index(inside: Emitter, builder: LoopBuilder, axis: Axis, values: Values) -> SSAValue:
    assert axis.old
    old, type = axis.old.substitute(lambda value: values.get(value, value)), axis.bounds.type
    if builder.is_affine:
        value = inside.value(builder.index(inside, old, type), type)
    else:
        value = inside.ints(type, never_wraps=True).value(old)
    if inside.computed_here(value):
        value.name_hint = derived_name(axis.of.index, "old")
    return value


def _levels(band: Band, axes: Sequence[Axis]) -> list[tuple[LoopBuilder, Sequence[Axis]]] | Refusal:
    levels: list[tuple[LoopBuilder, Sequence[Axis]]] = []
    # A tile's induction variable does not exist yet, so ask the builder about the old one.
    proxies: Values = {axis.index: axis.of.index for axis in axes}
    for _, group in groupby(axes, key=lambda axis: (axis.of.loop.op, axis.is_tile)):
        run: list[Axis] = []
        for axis in group:
            if any(other.index in axis.bounds.values() for other in run):
                reason = "would depend on another induction variable of the same parallel loop"
                return Refusal(f"the bounds of {axis.of.name} {reason}")
            run.append(axis)
        ranges = [x.bounds.substitute(lambda value: proxies.get(value, value)) for x in run]
        used = {value for axis in run if axis.old for value in axis.old.values()}
        sources = (builder_of(axis.of.loop.op) for axis in axes if axis.index in used)
        is_affine = not any(axis.prepare for axis in run) and all(
            x and x.is_affine for x in sources
        )
        builder = builder_for(run[0].of.loop, ranges, affine_indices=is_affine)
        if isinstance(builder, Refusal):
            return builder
        levels.append((builder, run))
    return levels
