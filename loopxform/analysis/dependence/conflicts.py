"""Finds the pairs of runs that touch one cell, with at least one of them writing it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

from xdsl.dialects.builtin import FileLineColLoc
from xdsl.ir import BlockArgument, Operation

from ...ir.editing import is_defined_in
from ...ir.names import op_name
from ..aliasing import Aliasing
from ..buffers import Buffer
from ..effects import Touch, touches_of
from ..refusals import Refusal
from .instances import Describer, Instances
from .solver import Solver, all_of

if TYPE_CHECKING:
    from islpy import Map

Condition: TypeAlias = str | Callable[[Instances, Instances], str | None]
"""In isl's words, on the indices `x0`, `x1`, ... and `y0`, ... of two runs. None is false."""


def xs(count: int) -> list[str]:
    return [f"x{k}" for k in range(count)]


def ys(count: int) -> list[str]:
    return [f"y{k}" for k in range(count)]


def shared_indices(a: Instances, b: Instances) -> list[BlockArgument]:
    return [x for x, y in zip(a.indices, b.indices, strict=False) if x is y]


@dataclass(frozen=True)
class Dependence:
    """`source` runs ahead of `sink`, and that order matters."""

    source: Operation
    sink: Operation
    distance: tuple[int | str, ...]
    """Per loop around both: the sink's index less the source's, or "+", "-" or "*" if it varies."""
    relation: Map = field(repr=False)
    """From the indices around the source to those around the sink."""
    description: str

    def __str__(self) -> str:
        return self.description

    @property
    def refusal(self) -> Refusal:
        return Refusal(self.description, (self.source, self.sink))


class Conflicts:
    """Its methods raise `OverBudget`. Answers hold until the IR changes."""

    def __init__(self, noalias: bool) -> None:
        self.aliasing = Aliasing(noalias)
        self._describer = Describer(self.aliasing)
        self._maps: dict[str, Map] = {}
        self._found: dict[tuple[str, str, str], Map | None] = {}
        self._roots: dict[Touch, tuple[Operation, int]] = {}
        self._instances: dict[Touch, Instances] = {}

    @cached_property
    def _solver(self) -> Solver:
        return Solver()

    def touches(self, root: Operation) -> list[Touch]:
        """Those of a loop, whose index will be the first."""
        self.aliasing.across.append(root)
        touches = list(touches_of(root))
        self._roots.update((touch, (root, number)) for number, touch in enumerate(touches, 1))
        return touches

    def first(
        self, sources: Sequence[Touch], sinks: Sequence[Touch], condition: Condition
    ) -> Dependence | None:
        return next(self.all(sources, sinks, condition), None)

    def all(
        self, sources: Sequence[Touch], sinks: Sequence[Touch], condition: Condition
    ) -> Iterator[Dependence]:
        for a, b, relation in self.relations(sources, sinks, condition):
            with self._solver.working():
                yield self._described(a, b, relation)

    def relations(
        self, sources: Sequence[Touch], sinks: Sequence[Touch], condition: Condition
    ) -> Iterator[tuple[Instances, Instances, Map]]:
        for source, sink in self._pairs(sources, sinks):
            a, b = self._instances_of(source), self._instances_of(sink)
            if text := condition if isinstance(condition, str) else condition(a, b):
                with self._solver.working():
                    relation = self._relation(a, b, text)
                if relation is not None:
                    yield a, b, relation

    def _pairs(
        self, sources: Sequence[Touch], sinks: Sequence[Touch]
    ) -> Iterator[tuple[Touch, Touch]]:
        others = self._by_buffer(sinks)
        # A store that is read later makes the clearest reason, so stores come first.
        for ours in self._by_buffer(sorted(sources, key=lambda touch: not touch.is_write)):
            for theirs in others:
                if self.aliasing.may_share(ours[0].memref, theirs[0].memref):
                    writes = [b for b in theirs if b.is_write]
                    yield from ((a, b) for a in ours for b in (theirs if a.is_write else writes))

    def _by_buffer(self, touches: Iterable[Touch]) -> list[list[Touch]]:
        groups = defaultdict[Buffer | None, list[Touch]](list)
        for touch in touches:
            groups[touch.memref and self.aliasing.buffer(touch.memref)].append(touch)
        return list(groups.values())

    def _instances_of(self, touch: Touch) -> Instances:
        if touch not in self._instances:
            self._instances[touch] = self._describer.instances(touch, self._roots[touch][0])
        return self._instances[touch]

    def _map(self, text: str) -> Map:
        if text not in self._maps:
            self._maps[text] = self._solver.map(text)
        return self._maps[text]

    def _are_comparable(self, a: Instances, b: Instances) -> bool:
        if a.cells is None or b.cells is None:
            return False
        return self.aliasing.cells(a.touch).base == self.aliasing.cells(b.touch).base

    def _relation(self, a: Instances, b: Instances, condition: str) -> Map | None:
        ours, theirs = a.trips, b.trips
        if a.cells and b.cells and self._are_comparable(a, b):
            ours, theirs = a.cells, b.cells
        conditions = [condition, *(f"x{k} = y{k}" for k in range(self._private_depth(a, b)))]
        space = f"[{', '.join(xs(len(a.indices)))}] -> [{', '.join(ys(len(b.indices)))}]"
        wanted = f"{{ {space} : {all_of(conditions)} }}"
        if (key := (ours, theirs, wanted)) not in self._found:
            same_cell = self._map(ours).apply_range(self._map(theirs).reverse())
            relation = same_cell.intersect(self._map(wanted))
            self._found[key] = None if relation.is_empty() else relation
        else:
            # Even a known answer costs something, or very many equal ops would go unbounded.
            self._map(wanted).reverse()
        return self._found[key]

    def _private_depth(self, a: Instances, b: Instances) -> int:
        """How many loops lie around an allocation that both use: each trip has its own."""
        if a.touch.memref is None or b.touch.memref is None:
            return 0
        ours, theirs = (self.aliasing.buffer(x) for x in (a.touch.memref, b.touch.memref))
        if ours.value is not theirs.value or ours.kind != "allocation":
            return 0
        owners = (index.block.parent_op() for index in shared_indices(a, b))
        return sum(owner is not None and is_defined_in(ours.value, owner) for owner in owners)

    def _described(self, a: Instances, b: Instances, relation: Map) -> Dependence:
        source, sink = a.touch, b.touch
        is_one_root = self._roots[source][0] is self._roots[sink][0]
        distance = self._distance(relation, len(shared_indices(a, b)) if is_one_root else 1)
        ours, theirs = f"{source} {self._place(source)}", self._place(sink)
        if not self._are_comparable(a, b):
            text = f"{ours} may touch the same memory as {sink} {theirs}"
        else:
            verb = "is overwritten by the store" if sink.is_write else "is read by the load"
            shown = ", ".join(map(str, distance))
            subject = ours if source.is_write else f"the cell of {ours}"
            text = f"{subject} {verb} {theirs} at distance ({shown})"
            if not (a.is_exact and b.is_exact):
                text += ", for all that is known: a subscript is not affine, or lacks overflow<nsw>"
        return Dependence(source.op, sink.op, distance, relation, text)

    def _place(self, touch: Touch) -> str:
        if isinstance(touch.op.location, FileLineColLoc):
            return f"at {touch.op.location}"
        return f"({op_name(touch.op)}, access {self._roots[touch][1]} of its loop)"

    def _distance(self, relation: Map, count: int) -> tuple[int | str, ...]:
        kinds = self._solver.isl.dim_type
        for kind, first in ((kinds.in_, count), (kinds.out, count), (kinds.param, 0)):
            relation = relation.project_out(kind, first, relation.dim(kind) - first)
        deltas, distance = relation.deltas(), list[int | str]()
        for axis in range(count):
            least, most = deltas.dim_min_val(axis), deltas.dim_max_val(axis)
            sign = "+" if least.is_pos() else "-" if most.is_neg() else "*"
            distance.append(least.to_python() if least.eq(most) else sign)
        return tuple(distance)
