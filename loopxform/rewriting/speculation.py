"""Makes the bounds of an inner loop safe to use when that loop moves outwards.

If an outer loop is empty, an inner loop is never reached, so its bounds may be poison and its step
may be zero. Such a value is replaced by `select(the outer loops run, value, 1)`. The nest then
still has no iterations.
"""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from xdsl.ir import Operation, SSAValue

from ..analysis.bands import Band, Dimension
from ..analysis.invariance import NOUNDEF, may_be_poison, values_in_reached_bounds
from ..ir.affine_validity import is_top_level
from ..ir.builder import Emitter
from ..ir.expressions import IndexExpr
from ..ir.integers import Int
from ..ir.refusal import Refusal
from ..ir.traversal import is_defined_in
from ..ir.trip_count import Bounds
from ..models.ranges import Ranges
from ..models.registry import builder_of
from .guards import is_known_to_run

Unsafe: TypeAlias = Mapping[SSAValue, Sequence[Dimension]]
"""For each unsafe value, the outer loops that must have an iteration for it to be valid."""


def unsafe_values(band: Band, new: Sequence[tuple[Dimension, Bounds]]) -> Unsafe | Refusal:
    """Return the bounds and steps that the new nest would use where the old one did not.

    `new` has the bounds of each loop of the new nest, with the dimension that it comes from.
    """
    seen = {*band.indices, *values_in_reached_bounds(band.loops[0])}
    seen_steps = {bounds.step for bounds in band.loops[0].ranges}
    unsafe: dict[SSAValue, Sequence[Dimension]] = {}
    for position, each in enumerate(band.dimensions):
        earlier = [x for x in band.dimensions[:position] if x.loop is not each.loop]
        outer = [x for x in earlier if not is_known_to_run(x.loop)]
        steps = [x for x in IndexExpr.of(each.bounds.step).values() if x not in seen_steps]
        for value in [*steps, *(x for x in each.bounds.values() if may_be_poison(x, seen))]:
            first = next(k for k, (of, x) in enumerate(new) if of is each or value in x.values())
            outside = [of for of, _ in new[:first]]
            if all(x in outside and not band.indices_in(x.bounds) for x in outer):
                continue
            if any(x.unskewed is None for x in outer):
                reason = f"a bound of {each.name} may be poison if its triangular nest is empty"
                return Refusal(
                    f"{reason}; {NOUNDEF} on the function argument would rule that out",
                    (each.loop.op,),
                    kind="undefined",
                )
            if any(value in x.bounds.values() for x in earlier):
                return Refusal(
                    f"the step of {each.name} is also an outer bound, and may be zero",
                    kind="undefined",
                )
            unsafe[value] = outer
        seen.update(each.bounds.values())
        seen_steps.add(each.bounds.step)
    return unsafe


def place_for_selects(band: Band, unsafe: Unsafe) -> Operation:
    """Return the op before which the selects go.

    In an affine nest, that is as far out as possible, because a value defined at the top level of a
    function is a valid affine symbol.
    """
    op, builder = band.loops[0].op, builder_of(band.loops[0].op)
    values = [*unsafe, *(x for outer in unsafe.values() for y in outer for x in y.bounds.values())]
    values = [x for x in values if x not in band.indices]
    while builder and builder.is_affine and not is_top_level(op.parent_region()):
        parent = op.parent_op()
        if parent is None or any(is_defined_in(value, parent) for value in values):
            break
        op = parent
    return op


def emit_all_run(edit: Emitter, outer: Sequence[Dimension]) -> Int:
    """Emit an i1 that says whether all the loops that `unsafe_values` named have an iteration."""
    runs: Int = True
    for each in outer:
        assert each.unskewed
        runs = edit.both(runs, each.unskewed.emit_runs(edit))
    return runs


def safe_values(edit: Emitter, band: Band, unsafe: Unsafe) -> dict[SSAValue, SSAValue]:
    outside, safe = edit.before(place_for_selects(band, unsafe)), dict[SSAValue, SSAValue]()
    for value, outer in unsafe.items():
        runs = emit_all_run(outside, outer)
        # Stay in the range that the plan assumed for the value, so that no new bound overflows.
        least, most = Ranges(band.loops[0].op).reachable(value)
        harmless = min(max(1, least), most)
        safe[value] = outside.value(outside.select(runs, value, harmless, value.type), value.type)
    return safe
