"""Tiles the time loop of a stencil together with its sweeps, for `tile{time=true}`.

The sweeps stay separate loops, and only their bounds change. With a factor of 2, and a delay of 1
for the second sweep:

    for %t = 0 to %m {               for %t_tile = 0 to %m step 8 {
      for %i = 1 to %n { a }           for %i_tile = 1 to %n + 15 step 64 {
      for %i = 1 to %n { b }             for %t = %t_tile to min(%t_tile + 8, %m) {
    }                                      %start = %i_tile - 2 * (%t - %t_tile)
                                           for %i = max(%start, 1) to min(%start + 64, %n) { a }
                                           for %i = max(%start - 1, 1) to min(%start + 63, %n) { b }
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import starmap
from typing import Literal

from xdsl.dialects.builtin import i1
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint

from ..analysis.builder_choice import builder_for, own_builder
from ..analysis.dependence.advice import Slant
from ..analysis.memory.aliasing import Aliasing
from ..analysis.slants import slants_of
from ..analysis.sweeps import Stencil, stencil_at
from ..ir.builder import Emitter
from ..ir.editing import move_ops, replace_values
from ..ir.expressions import Index, IndexExpr, combine, greatest, least
from ..ir.integers import Int
from ..ir.names import name_of
from ..ir.refusal import Refusal
from ..ir.traversal import body_ops, walk
from ..ir.trip_count import Bounds
from ..lowering.affine import why_not_lowerable
from ..models import Loop, LoopBuilder
from ..models.branches import Test
from ..models.loop_builder import run_time_value
from ..models.ranges import Ranges
from ..models.registry import as_loop, builder_of
from .building import close_loop, compute_sums, derived_name, move_body, rebuild, why_body_must_stay
from .guards import is_known_to_run, put_under
from .sizes import SizeTest, limits_on
from .versions import keep_fallback, why_not_duplicated


@dataclass(frozen=True)
class TimeTiles:
    stencil: Stencil
    builder: LoopBuilder
    steps: int
    """The number of time steps in a tile."""
    sizes: dict[int, int]
    """The size of a tile in each dimension of the grid that is tiled."""
    slants: dict[int, Slant]
    size_test: SizeTest | None

    @staticmethod
    def plan(loop: Loop, sizes: Sequence[int], aliasing: Aliasing) -> "TimeTiles | Refusal":
        if not (tiled := {k: size for k, size in enumerate(sizes[1:]) if size > 1}):
            return Refusal("time=true needs a size above 1 after the number of time steps")
        if isinstance(stencil := stencil_at(loop, max(tiled) + 1, aliasing), Refusal):
            return stencil
        if isinstance(builder := _why_not_rebuilt(stencil) or own_builder(loop), Refusal):
            return builder
        if isinstance(slants := slants_of(stencil, list(tiled), aliasing), Refusal):
            return slants
        steps = max(1, min(sizes[0], loop.ranges[0].max_count))
        plan = TimeTiles(stencil, builder, steps, tiled, slants, _size_test(stencil))
        return plan._why_too_large() or plan

    @property
    def remark(self) -> str:
        def describe(level: int, slant: Slant) -> str:
            index = name_of(self._index_of(level), f"dimension {level}")
            delays = f" and the delays {tuple(slant.delays)}" if any(slant.delays) else ""
            return f"; {index} has the skew factor {slant.factor}{delays}"

        test = ", under a run-time test of the sizes" if self.size_test else ""
        return test + "".join(starmap(describe, enumerate(self.slants.values(), 1)))

    @property
    def _time(self) -> Bounds:
        return self.stencil.time.dimensions[0].bounds

    @property
    def _length(self) -> int:
        """How far the time index moves from one tile to the next."""
        return self.steps * (self._time.constant_step or 1)

    def _why_too_large(self) -> Refusal | None:
        """Return a refusal if a new bound, or a partial sum on the way to one, may overflow."""
        known = Ranges(self.stencil.time.loops[0].op)
        known.assume(self.size_test.facts if self.size_test else ())

        def largest(ranges: Iterable[Bounds]) -> int:
            ends = (end for bounds in ranges for span in bounds.spans() for end in span)
            return max(abs(x) for end in ends for x in known.reachable(end))

        time = largest([self._time]) + self._length
        for k, (factor, delays) in self.slants.items():
            space = largest(sweep.coordinates[k].bounds for sweep in self.stencil.sweeps)
            total = space + self.sizes[k] + 2 * max(delays) + (3 * factor + 1) * time
            if not known.fits(total, self._time.type):
                reason = f"the bounds of a tile may overflow {self._time.type}"
                return Refusal(reason, kind="undefined")
        return None

    def apply(self, edit: Emitter) -> list[Operation]:
        """Replace the time loop, and return the tile loops followed by the new time loop."""
        band, loop, time = self.stencil.time, self.stencil.time.loops[0], self._time
        move_ops(edit.rewriter, self.stencil.hoisted, edit.point)
        replace_values(edit.rewriter, band.stand_ins)
        ranges = [replace(time, step=self._length), *(self._hull(edit, k) for k in self.sizes)]
        if self.size_test:
            keep_fallback(edit, self.size_test.emit(edit), [loop.op])
            edit = edit.before(loop.op)
        made = self._build(edit, ranges, [])
        edit.replace(loop.op, [band.stand_ins[x] for x in loop.op.results])
        first, *starts, now = (as_loop(op).induction_variable for op in made)
        origins = {
            k: IndexExpr.of(start) - (IndexExpr.of(now) - first) * slant.factor
            for start, (k, slant) in zip(starts, self.slants.items(), strict=True)
        }
        top = edit.before(body_ops(as_loop(made[-1]).body)[0])
        ints = top.ints(time.type, never_wraps=True)
        values = {k: ints.evaluate(origin) for k, origin in origins.items()}
        for number, sweep in enumerate(self.stencil.sweeps):
            self._confine(edit.before(sweep.ops[-1]), number, origins, values)
        return made

    def _hull(self, edit: Emitter, k: int) -> Bounds:
        """Return the range of the tile loop along dimension `k`."""
        known, (factor, delays) = Ranges(self.stencil.time.loops[0].op), self.slants[k]
        ranges = [sweep.coordinates[k].bounds for sweep in self.stencil.sweeps]

        def extreme(kind: Literal["min", "max"], ends: Iterable[Index]) -> IndexExpr:
            # Sweeps often compute the same size with ops of their own.
            best: dict[IndexExpr, tuple[int, IndexExpr]] = {}
            for end, delay in zip(ends, delays, strict=True):
                exact = known.exact(end, self._time) + delay
                key, offset = exact - exact.offset, exact.offset * (1 if kind == "max" else -1)
                if key not in best or offset > best[key][0]:
                    best[key] = offset, IndexExpr.of(end) + delay
            found = combine(kind, *(end for _, end in best.values()))
            return found if found.is_linear else IndexExpr.of(edit.value(found, self._time.type))

        lower, upper = (
            extreme("min", (x.lower for x in ranges)),
            extreme("max", (x.upper for x in ranges)),
        )
        upper += factor * (self._length - (self._time.constant_step or 1))
        return Bounds(lower.simplest(), upper.simplest(), self.sizes[k], self._time.type)

    def _build(
        self, edit: Emitter, ranges: Sequence[Bounds], outer: Sequence[SSAValue]
    ) -> list[Operation]:
        """Build the tile loops inside those with the indices `outer`, and then the time loop."""
        loop, time = self.stencil.time.loops[0], self._time
        body = Block(arg_types=[time.type])
        inside, (index,) = edit.at(InsertPoint.at_end(body)), body.args
        if len(outer) == len(ranges):
            index.name_hint = loop.induction_variable.name_hint
            move_body(inside, loop, [index, *loop.inits])
            end: Index = IndexExpr.of(outer[0]) + self._length
            if not self.builder.is_affine:
                end = edit.ints(time.type, never_wraps=True).evaluate(end)
            bounds = replace(time, lower=outer[0], upper=least([end, time.upper]))
            return [close_loop(edit, self.builder, loop, [bounds], (), body, ())]
        index.name_hint = derived_name(self._index_of(len(outer)), "tile")
        made = self._build(inside, ranges, [*outer, index])
        if not self.builder.is_affine:
            compute_sums(edit, ranges[len(outer)], Ranges(loop.op))
        return [self.builder.build(edit, loop, [ranges[len(outer)]], (), body, ()), *made]

    def _index_of(self, level: int) -> SSAValue:
        """Return the old induction variable that a tile loop is named after."""
        if not level:
            return self.stencil.time.indices[0]
        k = list(self.sizes)[level - 1]
        return next(x.index for y in self.stencil.sweeps if (x := y.coordinates[k].along))

    def _confine(
        self, edit: Emitter, number: int, origins: dict[int, IndexExpr], values: dict[int, Int]
    ) -> None:
        """Make a sweep run only in the tile at `origins`. Ops that are not affine use `values`."""
        sweep, ints = self.stencil.sweeps[number], edit.ints(self._time.type, never_wraps=True)
        holds, clamped = True, dict[SSAValue, Bounds]()
        for k, slant in self.slants.items():
            bounds, along = sweep.coordinates[k].bounds, sweep.coordinates[k].along
            offsets = -slant.delays[number], self.sizes[k] - slant.delays[number]
            start, end = (ints.add(values[k], x) for x in offsets)
            if along is None:
                holds = edit.both(holds, ints.less(start, ints.evaluate(bounds.upper)))
                holds = edit.both(holds, ints.less(ints.evaluate(bounds.lower), end))
                continue
            if (builder := builder_of(along.loop.op)) and builder.is_affine:
                start, end = (origins[k] + x for x in offsets)
            lower, upper = greatest([start, bounds.lower]), least([end, bounds.upper])
            clamped[along.index] = replace(bounds, lower=lower, upper=upper)
        if len(clamped) < len(self.slants):
            test = Test((edit.value(holds, i1),))
            move_ops(edit.rewriter, sweep.ops[:-1], edit.point)
            put_under(edit, test, sweep.ops, (), lambda _: ())
        for op in reversed(
            dict.fromkeys(x.loop.op for x in sweep.dimensions if x.index in clamped)
        ):
            loop = as_loop(op)
            rebuild(edit, loop, list(map(clamped.get, loop.induction_variables, loop.ranges)))


def _why_not_rebuilt(stencil: Stencil) -> Refusal | None:
    for each in (x for sweep in stencil.sweeps for x in sweep.dimensions):
        anywhere = [
            replace(x, lower=run_time_value(x.type), upper=run_time_value(x.type))
            for x in each.loop.ranges
        ]
        if isinstance(builder := builder_for(each.loop, anywhere), Refusal):
            return builder
    time = stencil.time.loops[0]
    return (
        why_body_must_stay(time, 0)
        or why_not_duplicated(time.op)
        or why_not_lowerable(walk(time.op))
    )


def _size_test(stencil: Stencil) -> SizeTest | None:
    """Return a test that the sizes are small and that every loop runs, unless both are known.

    The tile loops use the bounds of all loops, and those inside an empty loop may be poison.
    """
    dimensions = [*stencil.time.dimensions, *(x for y in stencil.sweeps for x in y.dimensions)]
    ranges = [x.bounds for y in stencil.sweeps for x in y.coordinates]
    values = (x for bounds in (dimensions[0].bounds, *ranges) for x in bounds.values())
    limits = limits_on(values, Ranges(stencil.time.loops[0].op))
    unsure = {
        (x.bounds.lower, x.bounds.upper, x.bounds.unsigned): x
        for x in dimensions
        if not is_known_to_run(x.loop)
    }
    return SizeTest(limits, list(unsure.values())) if limits or unsure else None
