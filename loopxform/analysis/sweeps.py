"""Reads the time loop of a stencil, whose body is a sequence of *sweeps* over one grid.

A sweep is a perfect nest, or a few ops outside of any nest, such as those that set a boundary
element. It has a *coordinate* in each dimension of the grid: one of its induction variables, or a
fixed position if it has no loop along that dimension.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from xdsl.ir import BlockArgument, Operation, SSAValue

from ..ir.effects import is_effect_free
from ..ir.expressions import IndexExpr
from ..ir.names import name_of, op_name
from ..ir.refusal import Refusal
from ..ir.traversal import body_ops, free_values, is_defined_in
from ..ir.trip_count import Bounds
from ..ir.views import is_memref
from ..models import Loop, loop_of
from ..models.access import Access
from ..models.loop_like import loop_name
from ..models.ranges import Ranges
from ..models.registry import access_of
from .bands import Band, Dimension, band_of, loops_for, loops_of_band
from .dependence import why_order_is_fixed
from .invariance import invariant_ops
from .memory.aliasing import Aliasing
from .memory.effects import effects_of

MOST_SWEEPS = 32


@dataclass(frozen=True)
class Coordinate:
    bounds: Bounds
    """The values that it takes. A fixed position has one."""
    along: Dimension | None
    """The loop along this dimension of the grid, if the sweep has one."""
    index: IndexExpr
    """The coordinate of an instance, written in values that a schedule may use."""


@dataclass(frozen=True)
class Sweep:
    ops: Sequence[Operation]
    dimensions: Sequence[Dimension]
    """The loops that its coordinates were read from, and those around them, outermost first."""
    coordinates: Sequence[Coordinate]


@dataclass(frozen=True)
class Stencil:
    time: Band
    """A band of only the time loop."""
    sweeps: Sequence[Sweep]
    hoisted: Sequence[Operation]
    """The ops in the time loop that compute the bounds of the sweeps."""


def depth_of_nest(loop: Loop) -> int:
    return sum(len(x.induction_variables) for x in loops_of_band(loop))


def stencil_at(loop: Loop, rank: int, aliasing: Aliasing) -> Stencil | Refusal:
    """Read `loop` as a time loop, with the first `rank` dimensions of its grid."""
    nests = [x for op in body_ops(loop.body) if (x := loop_of(op))]
    deepest = max(nests, key=depth_of_nest, default=None)
    if deepest is None or depth_of_nest(deepest) < rank:
        reason = f"{loop_name(loop)} has no perfect nest of depth {rank} inside"
        return Refusal(reason, is_obvious=not nests)
    if isinstance(time := _time_band(loop), Refusal):
        return time
    if isinstance(parts := why_order_is_fixed([loop.op]) or _parts(loop, aliasing), Refusal):
        return parts
    if len(parts) > MOST_SWEEPS:
        return Refusal(f"it has {len(parts)} sweeps, and the limit is {MOST_SWEEPS}", kind="limit")
    sweeps: list[Sweep] = []
    hoisted: list[Operation] = []
    for ops in parts:
        if isinstance(sweep := _sweep(ops, deepest, rank, loop), Refusal):
            return sweep
        ranges = [x.bounds for x in (*sweep.dimensions, *sweep.coordinates)]
        if (needed := invariant_ops((x for y in ranges for x in _operands(y)), loop.op)) is None:
            reason = "covers a range that is not known before the time loop"
            return Refusal(f"{_name(ops)} {reason}", (ops[-1],))
        if refusal := _why_not_cut(sweep, loop):
            return refusal
        sweeps.append(sweep)
        hoisted += needed
    return Stencil(time, sweeps, list(dict.fromkeys(hoisted)))


def _why_not_cut(sweep: Sweep, time: Loop) -> Refusal | None:
    for each in sweep.coordinates:
        bounds, along = each.bounds, each.along
        if not bounds.unsigned and bounds.constant_step == 1 and bounds.type == time.ranges[0].type:
            continue
        if along:
            reason = "must be signed, have a step of 1, and have the same type as the time loop"
            return Refusal(f"{loop_name(along.loop)} {reason}", (along.loop.op,))
        reason = "is at a fixed position in the grid, which needs a time loop of type index"
        return Refusal(f"{_name(sweep.ops)} {reason}", (sweep.ops[-1],))
    return None


def _operands(bounds: Bounds) -> list[SSAValue]:
    """Return the values in the bounds, including the constants, which `values` leaves out."""
    return [*bounds.values(), *(x for x in (bounds.lower, bounds.upper) if isinstance(x, SSAValue))]


def _time_band(loop: Loop) -> Band | Refusal:
    if isinstance(band := band_of([loop]), Refusal):
        return band
    if loop.is_parallel or loop.ranges[0].unsigned or not loop.ranges[0].constant_step:
        return Refusal("a time loop must be sequential and signed, and have a constant step")
    for slot, _ in band.threads:
        advice = "; if it swaps buffers, unroll it first" if is_memref(slot.init) else ""
        name = name_of(slot.iter_arg, "an iter_arg")
        return Refusal(
            f"{name} changes from one time step to the next{advice}", kind="carried-value"
        )
    return band


def _parts(time: Loop, aliasing: Aliasing) -> list[list[Operation]] | Refusal:
    """Return the ops of each sweep. The other ops give the same results however often they run."""
    effects = list(effects_of(time.op))
    if atomic := next((x.op for x in effects if x.may_synchronize), None):
        reason = f"{op_name(atomic)} may synchronize with another thread"
        return Refusal(reason, (atomic,), kind="side-effect")
    written = dict.fromkeys(x.memref for x in effects if x.is_write)
    aliasing = aliasing.across([time.op])

    def is_repeatable(op: Operation) -> bool:
        if (access := access_of(op)) is None:
            return is_effect_free(op) and not any(effects_of(op))
        return not access.stored and not any(aliasing.may_share(access.memref, x) for x in written)

    parts: list[list[Operation]] = []
    live: set[SSAValue] = set()
    unseen_uses = 0
    for op in body_ops(time.body):
        if live.isdisjoint(free_values(op)) and is_repeatable(op):
            continue
        if loop_of(op) and not unseen_uses:
            parts.append([op])
            continue
        if (not access_of(op) and not is_repeatable(op)) or op.regions:
            cause = "is in the time loop, but is not a load, a store or a loop nest"
            if loop_of(op):
                cause = "comes between a load and its use, and the time loop may write that memory"
            return Refusal(f"{_name([op])} {cause}", (op,))
        if not unseen_uses:
            parts.append([])
        parts[-1].append(op)
        unseen_uses += sum(x.uses.get_length() for x in op.results)
        unseen_uses -= sum(x in live for x in op.operands)
        live.update(op.results)
    return parts


def _sweep(ops: Sequence[Operation], deepest: Loop, rank: int, time: Loop) -> Sweep | Refusal:
    nest = loop_of(ops[0])
    is_full = nest is not None and depth_of_nest(nest) == depth_of_nest(deepest)
    loops = loops_for(nest, rank if is_full else depth_of_nest(nest)) if nest else []
    if carrier := next((x for x in loops if x.op.results), None):
        reason = f"{loop_name(carrier)} has results, so it cannot be cut into tiles"
        return Refusal(reason, (carrier.op,), kind="carried-value")
    if isinstance(band := band_of(loops) if loops else None, Refusal):
        return band
    dimensions = band.dimensions if band else ()
    if is_full:
        return Sweep(ops, dimensions, [_along(x) for x in dimensions[:rank]])
    store = _first_store(body_ops(loops[-1].body) if loops else ops)
    found = list(_by_subscripts(store, dimensions, deepest, time))[:rank] if store else []
    along = [x.along for x in found if x.along]
    if len(found) < rank or len(set(along)) < len(along):
        place = f"the position of {_name(ops)} in the grid of {loop_name(deepest)}"
        return Refusal(f"{place} cannot be read from the subscripts of a store", (ops[-1],))
    return Sweep(ops, dimensions, found)


def _along(dimension: Dimension) -> Coordinate:
    return Coordinate(dimension.bounds, dimension, IndexExpr.of(dimension.index))


def _by_subscripts(
    store: Access, dimensions: Sequence[Dimension], deepest: Loop, time: Loop
) -> Iterator[Coordinate]:
    """Yield the coordinates of `store`, by matching it with the first store of the deepest nest.

    If that nest stores to `A[%i, %j]`, a store to `B[0, %k]` has the coordinates 0 and `%k`.
    """
    loops = list(loops_of_band(deepest))
    model = _first_store(body_ops(loops[-1].body))
    if model is None or len(model.subscripts) != len(store.subscripts):
        return
    axes = [Ranges(model.op).exact(x).values() for x in model.subscripts]
    known = Ranges(store.op, keeps=lambda value: not is_defined_in(value, time.op))
    for index in (index for loop in loops for index in loop.induction_variables):
        if (axis := next((k for k, x in enumerate(axes) if index in x), None)) is None:
            return
        subscript = known.exact(store.subscripts[axis])
        exact, values = Ranges(store.op).exact(subscript), subscript.values()
        if own := next((x for x in dimensions if x.index in values), None):
            yield _along(own)
        elif subscript.is_linear and all(_is_index_before(x, time) for x in values):
            yield Coordinate(Bounds(subscript, subscript + 1, 1), None, exact)
        else:
            return


def _is_index_before(value: SSAValue, time: Loop) -> bool:
    is_inner_index = isinstance(value, BlockArgument) and is_defined_in(value, time.op)
    return value.type == time.ranges[0].type and not is_inner_index


def _first_store(ops: Sequence[Operation]) -> Access | None:
    return next((x for x in map(access_of, ops) if x and x.stored), None)


def _name(ops: Sequence[Operation]) -> str:
    return loop_name(loop) if (loop := loop_of(ops[-1])) else op_name(ops[-1])
