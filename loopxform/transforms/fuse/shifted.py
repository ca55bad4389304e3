"""Builds a shifted fusion.

Each loop is a *stage*, whose iteration `i` runs when the fused index is `i + delay`. The *common
range* is where every stage has an iteration. The iterations before and after it are the *ends*.
With a(i) from 0 to 9, and b(i) from 0 to 9 delayed by 1:

    ends=peel                                  ends=guard

    for %i = 0 to 1 { a(%i) }                  for %i = 0 to 10 {
    for %i = 1 to 9 { a(%i); b(%i - 1) }         if %i < 9 { a(%i) }
    for %i = 9 to 10 { b(%i - 1) }               if %i >= 1 { b(%i - 1) }
                                               }

No dependence leads to a smaller fused index, so within one end the stages can run one by one.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from typing import Literal

from xdsl.dialects.builtin import i1
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint

from ...analysis.builder_choice import builder_for
from ...ir.affine_maps import fits_a_map
from ...ir.affine_validity import AffineValidity
from ...ir.builder import Emitter
from ...ir.editing import block_like
from ...ir.expressions import IndexExpr, combine
from ...ir.integers import INDEX_WIDTH, Int, limits, width_of
from ...ir.intervals import ANY_INDEX, Interval
from ...ir.refusal import Refusal
from ...ir.trip_count import Bounds
from ...models import Loop
from ...models.branches import Test
from ...models.ranges import MOST_ITERATIONS, Ranges
from ...models.registry import as_loop
from ...rewriting.building import build_loop, close_loop, compute_sums, copy_body, move_body
from ...rewriting.versions import keep_fallback
from .chain import Plan, exact_ranges

_Values = Sequence[SSAValue]


@dataclass(frozen=True)
class Stage:
    loop: Loop
    delay: int

    @property
    def lower(self) -> IndexExpr:
        """The lower bound, in terms of the fused index."""
        options = IndexExpr.of(self.loop.ranges[0].lower).options("max")
        return combine("max", *(x + self.delay for x in options))

    @property
    def upper(self) -> IndexExpr:
        options = IndexExpr.of(self.loop.ranges[0].upper).options("min")
        return combine("min", *(x + self.delay for x in options))


@dataclass(kw_only=True)
class Shifted(Plan):
    stages: Sequence[Stage] = ()
    """The last of `loops`. Any loops before them run whole, in the first iteration."""
    parallel: int = 0
    """How many dimensions the fused loop has if it is parallel, and otherwise 0."""
    has_guards: bool
    known: Ranges

    @property
    def step(self) -> int:
        return self.stages[0].loop.ranges[0].constant_step or 1

    @property
    def remark(self) -> str:
        delays = [stage.delay for stage in self._delayed]
        text = f", with delays of {', '.join(map(str, delays))}" if any(delays) else ""
        if self.stages[0].loop.is_parallel and not self.parallel:
            text += ", and made their first dimension sequential"
        if self.limits:
            text += ", under a run-time test that the new bounds do not overflow"
        return text

    @cached_property
    def _delayed(self) -> list[Stage]:
        """The stages with no negative delay, so that a bound can only overflow upwards."""
        earliest = min(stage.delay for stage in self.stages)
        return [Stage(stage.loop, stage.delay - earliest) for stage in self.stages]

    @property
    def _leading(self) -> list[Loop]:
        return self.loops[: -len(self.stages)]

    @property
    def keeps_range(self) -> bool:
        """Whether all loops have one range and no delay, so that no bound changes."""
        ranges = {(x.delay, *exact_ranges(x.loop.ranges[:1], self.known)) for x in self.stages}
        return len(ranges) == 1 and not self._leading

    @cached_property
    def limits(self) -> dict[IndexExpr, int]:
        """The old bounds that may overflow when shifted, each with a value it must stay below."""
        found: dict[IndexExpr, int] = {}
        for end, limit, most in self._room():
            if most >= limit:
                found[end] = min(limit, found.get(end, limit))
        return found

    def _room(self) -> Iterable[tuple[IndexExpr, int, int]]:
        """Yield each old bound, the value that it must stay below, and the most it can be."""
        spare = self.step - 1 + bool(self._leading)
        for stage in () if self.keeps_range else self._delayed:
            bounds = stage.loop.ranges[0]
            width, uppers = width_of(bounds.type), IndexExpr.of(bounds.upper).options("min")
            largest = limits(width)[1]
            for end in (*IndexExpr.of(bounds.lower).options("max"), *uppers):
                most = min(self.known.reachable(end).most, largest)
                if (end,) == uppers and end.terms and width == INDEX_WIDTH:
                    start = self.known.reachable(bounds.lower).most
                    most = min(most, start + MOST_ITERATIONS * self.step)
                yield end, largest + 1 - stage.delay - spare, most

    def overlaps(self, stage: Stage) -> bool:
        """Return whether `stage` and the common range may share half of the shorter of the two."""

        def length(stages: Sequence[Stage]) -> Interval:
            lower = combine("max", *(x.lower for x in stages))
            return self.known.span(Bounds(lower, combine("min", *(x.upper for x in stages)), 1))

        common, shared = length(self.stages), max(length([*self.stages, stage]).most, 0)
        # A short loop must not push most of the iterations that are fused already to the ends.
        kept = common.least if len(self.stages) > 1 and not self.has_guards else 0
        return 2 * shared >= max(kept, min(common.most, length([stage]).most))

    def apply(self, edit: Emitter) -> list[Operation]:
        """Replace the loops, and return the fused loop followed by the loops of its ends."""
        bounds = self.stages[0].loop.ranges[0]
        if not self._leading:
            edit.reuse(bounds.lower, bounds.upper, bounds.step)
        if self.limits:
            ints, holds = edit.ints(bounds.type), True
            for end, limit in self.limits.items():
                holds = edit.both(holds, ints.less(ints.evaluate(end), limit))
            keep_fallback(edit, edit.value(holds, i1), [loop.op for loop in self.loops])
            edit = edit.before(self.loops[0].op)
        fitting = Ranges(self.loops[0].op)
        fitting.assume(IndexExpr.of(limit - 1) - end for end, limit, _ in self._room() if end.terms)
        for stage in self._delayed:
            compute_sums(edit, replace(bounds, lower=stage.lower, upper=stage.upper), fitting)
        values: list[_Values] = [stage.loop.inits for stage in self.stages]
        made = [self._guarded(edit, values)] if self.has_guards else self._peeled(edit, values)
        for stage, results in zip(self.stages, values, strict=True):
            edit.replace(stage.loop.op, results)
        for loop in self._leading:
            edit.rewriter.erase(loop.op)
        return made

    def _guarded(self, edit: Emitter, values: list[_Values]) -> Operation:
        lower = self._extreme("min", (stage.lower for stage in self._delayed))
        once = [combine("max", *(x + 1 for x in lower.options("max")))] if self._leading else []
        upper = self._extreme("max", [*(stage.upper for stage in self._delayed), *once])
        return self._fused(edit, lower, upper, values)

    def _peeled(self, edit: Emitter, values: list[_Values]) -> list[Operation]:
        stages, ends = self._delayed, list[Operation]()
        lower = self._extreme("max", (stage.lower for stage in stages))
        upper = self._extreme("min", (stage.upper for stage in stages))

        def add_end(k: int, loop: Loop, start: IndexExpr, stop: IndexExpr, suffix: str) -> None:
            def fill(inside: Emitter, _: Loop, arguments: _Values) -> _Values:
                index = self._own_index(inside, stages[k], arguments[0])
                return copy_body(inside, loop, [index, *arguments[1:]])

            ranges = [self._bounds(edit, start, stop), *loop.ranges[1:]]
            ends.append(build_loop(edit, loop, ranges, values[k], fill, suffix))
            values[k] = ends[-1].results

        for k, stage in enumerate(stages):
            if not self._is_at_most(lower, stage.lower):
                stop = self._extreme("min", [stage.upper, lower])
                add_end(k, stage.loop, stage.lower, stop, "first")
        # The fused loop takes the original bodies, so the last end needs copies.
        late = (k for k, stage in enumerate(stages) if not self._is_at_most(stage.upper, upper))
        spares = {k: as_loop(edit.copy(stages[k].loop.op, {})) for k in late}
        fused = self._fused(edit, lower, upper, values)
        start = self._extreme("max", [lower, upper])
        if spares and self.step > 1:
            origin, stop = self._computed(edit, lower), self._computed(edit, start)
            start = origin + (stop - origin).ceil_div(self.step) * self.step
        for k, spare in spares.items():
            add_end(k, spare, start, stages[k].upper, "rest")
            edit.rewriter.erase(spare.op)
        return [fused, *ends]

    def _fused(
        self, edit: Emitter, lower: IndexExpr, upper: IndexExpr, values: list[_Values]
    ) -> Operation:
        """Build the fused loop, and replace the initial `values` of each stage by its results."""
        first, count = self.stages[0].loop, self.parallel or 1
        slots = [slot.iter_arg for stage in self.stages for slot in stage.loop.slots]
        body = block_like([*first.induction_variables[:count], *slots])
        inside, arguments = edit.at(InsertPoint.at_end(body)), iter(body.args)
        indices, yielded = list(islice(arguments, count)), list[SSAValue]()
        if self._leading:
            at_start = self._test(edit, inside, indices[0], [], [lower + 1], upper)
            at_start.branch(inside, self._copy_leading, lambda _: ())
        for stage in self._delayed:
            carried = list(islice(arguments, len(stage.loop.slots)))
            run = partial(self._run, stage, indices, carried)
            starts = [stage.lower] if not self._is_at_most(stage.lower, lower) else []
            stops = [stage.upper] if not self._is_at_most(upper, stage.upper) else []
            if self.has_guards and (starts or stops):
                test = self._test(edit, inside, indices[0], starts, stops, upper)
                yielded += test.branch(inside, run, lambda _, kept=carried: kept).results
            else:
                yielded += run(inside)
        ranges = [self._bounds(edit, lower, upper), *first.ranges[1:count]]
        keeps_kind = first.is_parallel == bool(self.parallel)
        builder = builder_for(first, ranges) if keeps_kind else self.builder
        assert not isinstance(builder, Refusal)
        inits = [value for each in values for value in each]
        fused = close_loop(edit, builder, first, ranges, inits, body, yielded)
        results = iter(fused.results)
        values[:] = [list(islice(results, len(each))) for each in values]
        return fused

    def _copy_leading(self, inside: Emitter) -> _Values:
        for loop in self._leading:
            inside.copy(loop.op, {})
        return ()

    def _run(self, stage: Stage, indices: _Values, carried: _Values, inside: Emitter) -> _Values:
        """Emit one iteration of `stage`. Its dimensions that are not fused become an inner loop."""
        loop, indices = stage.loop, [self._own_index(inside, stage, indices[0]), *indices[1:]]
        if not (ranges := loop.ranges[len(indices) :]):
            return move_body(inside, loop, [*indices, *carried])
        body = block_like(loop.induction_variables[len(indices) :])
        move_body(inside.at(InsertPoint.at_end(body)), loop, [*indices, *body.args])
        builder = builder_for(loop, ranges)
        assert not isinstance(builder, Refusal)
        return builder.build(inside, loop, ranges, (), body, ()).results

    def _own_index(self, inside: Emitter, stage: Stage, index: SSAValue) -> SSAValue:
        if self.builder.is_affine:
            own = self.builder.index(inside, IndexExpr.of(index) - stage.delay, index.type)
        else:
            # A delay of more than half a narrow type wraps, and then the sum has to wrap too.
            fits = -stage.delay >= limits(width_of(index.type))[0]
            own = inside.ints(index.type).add(index, -stage.delay, fits)
        return inside.value(own, index.type)

    def _test(
        self,
        outside: Emitter,
        inside: Emitter,
        index: SSAValue,
        starts: Sequence[IndexExpr],
        stops: Sequence[IndexExpr],
        upper: IndexExpr,
    ) -> Test:
        """Return the test that `index`, which is below `upper`, is in the range of a stage."""
        slack = [IndexExpr.of(index) - x for each in starts for x in each.options("max")]
        slack += [x - index - 1 for each in stops for x in each.options("min")]
        # An affine set subtracts its two sides, which can overflow if a loop ends far below 0.
        lowest = (
            self.known.span(Bounds(x, y, 1)).least for x in upper.options("max") for y in stops
        )
        is_affine = self.builder.is_affine and all(map(fits_a_map, slack))
        if is_affine and min(lowest, default=0) > ANY_INDEX.least:
            scope = AffineValidity().at(self.loops[0].op)
            return Test.none_negative(slack, lambda x: x is not index and scope.is_symbol(x))
        bound, ints = outside.ints(index.type), inside.ints(index.type)
        holds: Int = True
        for start in starts:
            holds = ints.less(bound.add(bound.evaluate(start), -1, fits=True), index)
        for stop in stops:
            holds = inside.both(holds, ints.less(index, bound.evaluate(stop)))
        return Test((inside.value(holds, i1),))

    def _bounds(self, edit: Emitter, lower: IndexExpr, upper: IndexExpr) -> Bounds:
        """Return a range of the fused index, with the parts that no affine map holds computed."""
        bounds = self.stages[0].loop.ranges[0]

        def affine(kind: Literal["min", "max"], end: IndexExpr) -> IndexExpr:
            options = (x if fits_a_map(x) else self._computed(edit, x) for x in end.options(kind))
            return combine(kind, *options)

        if self.builder.is_affine:
            lower, upper = affine("max", lower), affine("min", upper)
        return replace(bounds, lower=lower.simplest(), upper=upper.simplest())

    def _computed(self, edit: Emitter, end: IndexExpr) -> IndexExpr:
        """Emit `end`. In affine code, it goes outside the loops if it can, to be a valid symbol."""
        loop = self.stages[0].loop
        if self.builder.is_affine:
            place = self.builder.place_for_bounds(
                replace(loop, bounds=None, ranges=(Bounds(end, end, 1),))
            )
            edit = edit if place is loop.op else edit.before(place)
        return IndexExpr.of(edit.ints(loop.ranges[0].type).evaluate(end))

    def _extreme(self, kind: Literal["min", "max"], ends: Iterable[IndexExpr]) -> IndexExpr:
        """Return the min or the max of `ends`, without those that cannot decide it."""

        def wins(a: IndexExpr, b: IndexExpr) -> bool:
            return self._is_at_most(a, b) if kind == "min" else self._is_at_most(b, a)

        kept: list[IndexExpr] = []
        for option in (x for end in ends for x in end.options(kind)):
            if not any(wins(other, option) for other in kept):
                kept = [*(other for other in kept if not wins(option, other)), option]
        return combine(kind, *kept)

    def _is_at_most(self, a: IndexExpr, b: IndexExpr) -> bool:
        def is_ordered(a: IndexExpr, b: IndexExpr) -> bool:
            # Without their constants, two copies of one min or max cancel.
            low, high = (self.known.exact(x - x.offset) + x.offset for x in (a, b))
            return self.known.is_never_negative(high - low)

        return all(
            any(is_ordered(p, q) for p in x.options("min") for q in y.options("max"))
            for x in a.options("max")
            for y in b.options("min")
        )
