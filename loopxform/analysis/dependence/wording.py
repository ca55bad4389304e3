"""Describes a dependence. The distance takes work to find, so it is found only when it is read."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import FileLineColLoc

from ...ir.names import op_name
from ...ir.refusal import Refusal
from .schedules import shared_depth
from .solver import BUDGET_FOR_A_DISTANCE, OverBudget, Solver
from .statements import Statement

if TYPE_CHECKING:
    from islpy import Map, Set


@dataclass(frozen=True)
class Conflict:
    """Instances of `source` that run before instances of `sink`, on the same element."""

    source: Statement
    sink: Statement
    relation: Map
    are_comparable: bool
    """Whether the subscripts were compared. If not, only the buffers may overlap."""

    @property
    def refusal(self) -> Refusal:
        ops = (self.source.effect.op, self.sink.effect.op)
        return Refusal(self.describe, ops, kind="dependence")

    def describe(self) -> str:
        source, sink = self.source.effect, self.sink.effect
        ours, theirs = f"{source} {_place(self.source)}", f"{sink} {_place(self.sink)}"
        is_same = source.op is sink.op and ours == theirs
        if not self.are_comparable:
            when = "again in a later iteration" if is_same else f"as {theirs}"
            return f"{ours} may access the same memory {when}"
        doubt = self.source.doubt or self.sink.doubt
        # Whether the two meet may depend on a run-time value, as for `%i` and `%i + %k`.
        varies = any(x.has_run_time_subscript or x.effect.box for x in (self.source, self.sink))
        verb = "may be" if doubt or varies else "is"
        subject = ours if source.is_write else f"{ours} reads an element that"
        action = "overwritten" if sink.is_write else "read"
        distance = ", ".join(map(str, self.distance))
        other = "the same op in a later iteration," if is_same else theirs
        text = f"{subject} {verb} {action} by {other} at distance ({distance})"
        return f"{text}; the analysis cannot be sure, because {doubt}" if doubt else text

    @cached_property
    def distance(self) -> tuple[int | str, ...]:
        """For each loop around both, the sink's index minus the source's, or its sign."""
        depth = shared_depth(self.source, self.sink) if self.source.root is self.sink.root else 1
        # A solver of its own keeps the wording from using up the budget of the decision.
        solver, found = Solver(BUDGET_FOR_A_DISTANCE), list[int | str]()
        kinds = solver.isl.dim_type
        with suppress(OverBudget), solver.working():
            relation = solver.adopt(self.relation)
            for kind, first in ((kinds.in_, depth), (kinds.out, depth), (kinds.param, 0)):
                relation = relation.project_out(kind, first, relation.dim(kind) - first)
            deltas = relation.deltas()
            found += (_component(solver, deltas, axis) for axis in range(depth))
        return (*found, *["*"] * (depth - len(found)))


def _component(solver: Solver, deltas: Set, axis: int) -> int | str:
    """Find one part of a distance by tests for emptiness, as no budget limits isl's `dim_min`."""
    kind = solver.isl.dim_type.set
    number = deltas.sample_point().get_coordinate_val(kind, axis).to_python()

    def is_always(condition: str) -> bool:
        names = ", ".join(f"d{k}" for k in range(deltas.dim(kind)))
        return deltas.intersect(solver.set(f"[{names}] : not {condition}")).is_empty()

    if is_always(f"d{axis} = {number}"):
        return number
    sign, relation = ("+", ">") if number > 0 else ("-", "<")
    return sign if is_always(f"d{axis} {relation} 0") else "*"


def _place(statement: Statement) -> str:
    op = statement.effect.op
    if isinstance(op.location, FileLineColLoc):
        return f"at {op.location}"
    return f"({op_name(op)}, access {statement.number + 1} of the nest)"
