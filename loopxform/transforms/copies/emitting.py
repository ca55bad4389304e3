"""Emits the copies between a buffer and its local buffer."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import TypeAlias, cast

from xdsl.dialects import memref
from xdsl.dialects.builtin import MemRefType, i1
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint

from ...analysis.footprints.iteration import Guard, Iteration
from ...analysis.footprints.parts import Part
from ...ir.builder import Emitter
from ...ir.expressions import IndexExpr, greatest, least
from ...ir.integers import INDEX, Int, constant_of
from ...ir.views import size_of
from ...models.branches import Test
from ...models.ranges import Ranges
from ...rewriting.building import derived_name
from ...rewriting.subviews import subview
from .indices import Indices
from .planning import LocalBuffer

CopyOp: TypeAlias = Callable[[SSAValue, SSAValue], Operation | Sequence[Operation]]
"""A function that returns new ops which copy one memref to another of the same shape."""


def emit_copies(
    edit: Emitter,
    iteration: Iteration,
    buffers: Sequence[tuple[LocalBuffer, SSAValue]],
    steps: Sequence[CopyOp],
) -> None:
    """Copy each buffer in before its first access, and out after its last.

    Each of the `steps` of a transfer, such as its start and its wait, gets its own views and its
    own `scf.if`, so that a pipeline can put them in different stages.
    """
    sites: dict[tuple[int, bool], list[tuple[SSAValue, SSAValue, Part]]] = {}
    for each, local in buffers:
        for site, parts in (
            ((each.start, False), each.copied_in),
            ((each.end, True), each.copied_out),
        ):
            sites.setdefault(site, []).extend((each.source, local, part) for part in parts)
    indices = Indices(edit.at(edit.point), iteration.known)
    copier = _Copier(indices, iteration.known)
    # In the order of the body, a copy can reuse what those before it have computed.
    for position, is_out in sorted(sites):
        here = edit.before(op := iteration.ops[position])
        indices.at(here.at(InsertPoint.after(op)) if is_out else here)
        for step, (source, local, part) in product(steps, sites[position, is_out]):
            copier.copy(source, local, part, partial(_swapped, step) if is_out else step)


def _swapped(step: CopyOp, source: SSAValue, local: SSAValue) -> Operation | Sequence[Operation]:
    return step(local, source)


class _Copier:
    def __init__(self, indices: Indices, known: Ranges) -> None:
        self._indices, self._known = indices, known
        self._tests: dict[Sequence[Guard], Int] = {(): True}

    def copy(self, source: SSAValue, local: SSAValue, part: Part, step: CopyOp) -> None:
        edit, ends = self._indices.edit, list(zip(part.first, part.last, strict=True))
        runs = self._test(tuple(part.guards))
        for axis in sorted(part.loose):
            first, last = ends[axis] = self._cut(source, local, part, axis)
            if not self._is_ordered(first, last):
                lower, upper = self._indices.any(first), self._indices.any(last + 1)
                runs = edit.both(runs, edit.ints().less(lower, upper))

        def emit(inside: Emitter) -> Sequence[SSAValue]:
            indices = self._indices if inside is edit else self._indices.inside(inside)
            self._transfer(indices, source, local, ends, part.origin, step)
            return ()

        if (known := constant_of(runs)) is None:
            Test((edit.value(runs, i1),)).branch(edit, emit, lambda _: ())
        elif known:
            emit(edit)

    def _test(self, guards: tuple[Guard, ...]) -> Int:
        if guards not in self._tests:
            outer, edit = self._test(guards[:-1]), self._indices.edit
            lower, upper = map(self._indices.bound, guards[-1])
            self._tests[guards] = edit.both(outer, edit.ints().less(lower, upper))
        return self._tests[guards]

    def _cut(
        self, source: SSAValue, local: SSAValue, part: Part, axis: int
    ) -> tuple[IndexExpr, IndexExpr]:
        """Return the ends of `part` within the buffer and within the window."""
        edit, origin = self._indices.edit, part.origin[axis]
        size = size_of(source, axis) or IndexExpr.of(
            edit.compute(memref.DimOp, [source, edit.value(axis)], INDEX)
        )
        window = origin + cast(MemRefType, local.type).get_shape()[axis]
        starts, ends = [part.first[axis]], [part.last[axis] + 1]
        starts += (x for x in (origin, IndexExpr.of(0)) if not self._is_ordered(x, starts[0]))
        ends += (x for x in (window, size) if not self._is_ordered(ends[0], x))
        return greatest(starts), least(ends) - 1

    def _is_ordered(self, low: IndexExpr, high: IndexExpr) -> bool:
        low, high = self._known.exact(low), self._known.exact(high)
        return self._known.is_never_negative(self._known.exact(high - low))

    def _transfer(
        self,
        indices: Indices,
        source: SSAValue,
        local: SSAValue,
        ends: Sequence[tuple[IndexExpr, IndexExpr]],
        origin: Sequence[IndexExpr],
        step: CopyOp,
    ) -> None:
        edit, shape = indices.edit, cast(MemRefType, local.type).get_shape()
        outer, inner, sizes = list[Int](), list[Int](), list[Int]()
        for (first, last), start, room in zip(ends, origin, shape, strict=True):
            size = last - first + 1
            count = 1 if room == 1 else self._known.exact(size).constant
            sizes.append(indices.small(size) if count is None else count)
            outer.append(indices.any(first))
            inner.append(0 if room == 1 else indices.small(first - start))
        if any(isinstance(size, int) and size <= 0 for size in sizes):
            return
        ops = step(_part_of(edit, source, outer, sizes), _part_of(edit, local, inner, sizes))
        for op in [ops] if isinstance(ops, Operation) else ops:
            edit.insert(op)


def _part_of(
    edit: Emitter, whole: SSAValue, offsets: Sequence[Int], sizes: Sequence[Int]
) -> SSAValue:
    shape = cast(MemRefType, whole.type).get_shape()
    is_all = tuple(map(constant_of, sizes)) == shape and all(constant_of(x) == 0 for x in offsets)
    if is_all:
        return whole
    view = subview(edit, whole, offsets, sizes)
    view.name_hint = derived_name(whole, "part")
    return view
