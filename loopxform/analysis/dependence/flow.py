"""Value-based dependences: the writes whose value a read may get, with no write in between."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from xdsl.ir import BlockArgument

from .conflicts import Conflicts
from .statements import Statement
from .wording import Conflict

if TYPE_CHECKING:
    from islpy import Map


@dataclass(frozen=True)
class Sources:
    writes: list[Conflict]
    may_be_older: bool
    """Whether the read may get a value that was in memory before the loops started."""


def sources_of(conflicts: Conflicts, read: Statement) -> Sources:
    """Find where `read` gets its values from. Parallel loops are taken to run in order."""
    solver, aliasing = conflicts.solver, conflicts.aliasing
    isl, kinds = solver.isl, solver.isl.dim_type
    writes = {
        _name(x): x
        for x in conflicts.statements
        if x.effect.is_write and aliasing.may_share(x.effect.memref, read.effect.memref)
    }
    with solver.working():
        wanted = solver.map(read.elements or read.instances)
        nothing = isl.UnionMap.empty(wanted.get_space().params())
        certain, possible = nothing, nothing
        for name, x in writes.items():
            if x.elements and conflicts.are_comparable(x, read):
                written = solver.map(x.elements).set_tuple_name(kinds.in_, name)
                # Only a write that is known exactly can hide the writes before it.
                if x.doubt is None and x.effect.access:
                    certain = certain.union(written)
                    continue
            else:
                written = solver.map(x.instances).add_dims(kinds.out, wanted.dim(kinds.out))
            possible = possible.union(written.set_tuple_name(kinds.in_, name))
        order = nothing
        for each in _original_order(conflicts, [*writes.values(), read]):
            order = order.union(each)
        problem = isl.UnionAccessInfo.from_sink(wanted.set_tuple_name(kinds.in_, _name(read)))
        problem = problem.set_must_source(certain).set_may_source(possible)
        flow, found = problem.set_schedule_map(order).compute_flow(), list["Map"]()
        flow.get_may_dependence().foreach_map(found.append)
        sources: list[Conflict] = []
        for relation in found:
            write = writes[relation.get_tuple_name(kinds.in_)]
            private = conflicts.in_one_allocation(write, read, len(read.indices))
            relation = relation.reset_tuple_id(kinds.in_).reset_tuple_id(kinds.out)
            relation = relation.intersect(
                solver.pairs(len(write.indices), len(read.indices), private)
            )
            if not relation.is_empty():
                sources.append(conflicts.conflict(write, read, relation))
        sources.sort(key=lambda each: each.source.number)
        return Sources(sources, not flow.get_may_no_source().is_empty())


def _name(statement: Statement) -> str:
    return f"S{statement.number}"


def _original_order(conflicts: Conflicts, statements: list[Statement]) -> list[Map]:
    """Give each statement a time: the place of its outer loop, that loop's index, and so on."""
    places: dict[BlockArgument, int] = {}
    for statement in reversed(conflicts.statements):
        places.update(dict.fromkeys(statement.indices, statement.number))
    length, maps = 2 * max(len(x.indices) for x in statements) + 1, list["Map"]()
    for x in statements:
        time = [
            *(y for k, index in enumerate(x.indices) for y in (places[index], f"i{k}")),
            x.number,
        ]
        indices, padded = ", ".join(map(str, time[1::2])), (time + [0] * length)[:length]
        maps.append(
            conflicts.solver.map(f"{_name(x)}[{indices}] -> [{', '.join(map(str, padded))}]")
        )
    return maps
