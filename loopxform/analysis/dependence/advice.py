"""Asks isl's scheduler how to skew the sweeps of a time loop, so that they can be tiled together.

`skew` and `fuse` each search for a single number. That does not work here, because the skew factor
and the delays of all sweeps depend on each other, and are needed before any loop changes.

The answer is only advice: `why_illegal` still judges the schedule that is made of it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from ...ir.expressions import IndexExpr
from .conflicts import Conflicts
from .schedules import Level, depth_of
from .solver import Solver
from .statements import Statement
from .wording import Conflict

if TYPE_CHECKING:
    from islpy import Map, UnionMap

MOST_FACTOR = 64
"""The most that a tile may move when the time index grows by 1."""

Place: TypeAlias = Callable[[Statement], tuple[int, Sequence[IndexExpr]]]
"""Gives the number of a statement's sweep, and its coordinates."""


class Slant(NamedTuple):
    """In one dimension, the point `x` of sweep `k` lies at `x + factor * time + delays[k]`."""

    factor: int
    delays: Sequence[int]


def advise(conflicts: Conflicts, place: Place, sweeps: int, rank: int) -> list[Slant | None]:
    """Return, for each dimension, a slant along which no dependence points backwards."""

    def key(x: Statement) -> tuple[int, int]:
        return max(1, depth_of(x, [*map(Level, place(x)[1])])), place(x)[0]

    dependences, solver = list(conflicts.merged_dependences(key)), conflicts.solver
    with solver.working():
        return [
            _schedule(solver, [_distances(solver, x, place, k) for x in dependences], sweeps)
            for k in range(rank)
        ]


def _distances(solver: Solver, conflict: Conflict, place: Place, dimension: int) -> Map:
    """Return the dependence in time and one coordinate, as if it held at every point of the plane.

    Without the sizes and the other dimensions, the scheduler's problem is small.
    """
    kinds, relation = solver.isl.dim_type, conflict.relation

    def to_plane(x: Statement, depth: int) -> Map:
        indices = ", ".join(f"x{k}" for k in range(depth))
        return solver.map(f"[{indices}] -> [x0, {x.text(place(x)[1][dimension], 'x')}]")

    sink = to_plane(conflict.sink, relation.dim(kinds.out))
    relation = relation.apply_domain(to_plane(conflict.source, relation.dim(kinds.in_)))
    deltas = relation.apply_range(sink).deltas()
    deltas = deltas.project_out(kinds.param, 0, deltas.dim(kinds.param)).remove_divs().coalesce()
    found = solver.map("[[t, x] -> [u, y]] -> [u - t, y - x]").intersect_range(deltas)
    found = found.domain().unwrap().set_tuple_name(kinds.in_, f"S{place(conflict.source)[0]}")
    return found.set_tuple_name(kinds.out, f"S{place(conflict.sink)[0]}")


def _schedule(solver: Solver, dependences: Sequence[Map], sweeps: int) -> Slant | None:
    isl = solver.isl
    # These keep both loops running forwards, and keep unrelated sweeps in one band.
    forwards = [solver.map(f"S{k}[t, x] -> S{k}[t, x + 1]") for k in range(sweeps)]
    onwards = [solver.map(f"S{k}[t, x] -> S{k}[t + 1, x]") for k in range(sweeps)]
    order = isl.UnionMap.from_map(forwards[0])
    for each in (*forwards, *onwards, *dependences):
        order = order.union(each)
    problem = isl.ScheduleConstraints.on_domain(order.domain().universe())
    context = order.get_ctx()
    context.set_schedule_whole_component(1)
    context.set_schedule_max_coefficient(MOST_FACTOR)
    try:
        node = problem.set_validity(order.coalesce()).compute_schedule().get_root().child(0)
    except isl.Error:
        # There is no schedule. If the budget is spent instead, the next call to isl says so.
        return None
    if node.get_type() != isl.schedule_node_type.band or node.band_n_member() != 2:
        return None
    return _slant_in(solver, node.band_get_partial_schedule_union_map(), sweeps)


def _slant_in(solver: Solver, band: UnionMap, sweeps: int) -> Slant | None:
    """Return the member of `band` that is `x + factor * t + delay` for all sweeps, if any is."""

    def at(sweep: int, t: int, x: int, member: int) -> int:
        point = solver.isl.UnionSet.from_set(solver.set(f"S{sweep}[{t}, {x}]")).apply(band)
        return point.sample_point().get_coordinate_val(solver.isl.dim_type.set, member).to_python()

    for member in range(2):
        delays = [at(k, 0, 0, member) for k in range(sweeps)]
        rows = {(at(k, 1, 0, member) - x, at(k, 0, 1, member) - x) for k, x in enumerate(delays)}
        factor, scale = min(rows)
        if len(rows) == 1 and scale == 1:
            return Slant(factor, [delay - min(delays) for delay in delays])
    return None
