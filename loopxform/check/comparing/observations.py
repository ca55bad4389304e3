"""Compares two runs: first their side effects in order, then their results, then their memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest
from math import copysign, isclose, isfinite, isnan
from typing import cast

from xdsl.ir import Attribute

from ..running.memory import Buffer, Cells, Layout, MemRef, Snapshot
from ..running.program import Run
from ..running.state import Event, State
from ..running.values import OPERATORS, POISON, Endless, Undefined, Value, show, token
from .leeway import Leeway

_MOST_CELLS_TO_SEARCH = 100_000


@dataclass(frozen=True)
class Observation:
    """One difference between two runs. Two observations are equal if they show the same fault."""

    gist: str
    text: str = field(compare=False)

    @staticmethod
    def of(text: str) -> "Observation":
        return Observation(text, text)


def _event(event: Event | None) -> str:
    if event is None:
        return "missing"
    return f"{event.name}({', '.join(map(_show, event.operands, event.types))})"


def _show(value: Value, type: Attribute) -> str:
    if isinstance(value, Snapshot):
        return value.name
    if isinstance(value, MemRef):
        return value.buffer.name or "an allocation"
    return show(value, type)


class Observer:
    """Finds the differences between two runs.

    The run `old` must have finished. If `new` has not, its side effects so far are compared, and
    then the reason why it stopped is reported, unless it merely ran out of fuel.
    """

    def __init__(
        self, old: Run, new: Run, result_types: Sequence[Attribute], leeway: Leeway
    ) -> None:
        self._old, self._new, self._result_types = old, new, result_types
        self._leeway = leeway
        self.floats = self.finite_floats = 0
        """How many floats were compared, and how many were finite. The others hide most faults."""

    def differences(self, most: int) -> list[Observation]:
        return list(islice(self._all(), most))

    def _all(self) -> Iterator[Observation]:
        old, new = self._old, self._new
        for number, (a, b) in enumerate(zip_longest(old.state.trace, new.state.trace), 1):
            if b is None and not new.is_complete:
                break
            yield from self._in_effect(number, a, b)
        if isinstance(new.stop, Undefined):
            yield Observation.of(f"the new version has undefined behaviour: {new.stop}")
        if isinstance(new.stop, Endless):
            text = f"the original ends after {old.ops} ops, but the new version never ends"
            yield Observation("endless", text)
        if old.stop is not None or new.stop is not None:
            return
        results = zip(self._result_types, old.results, new.results, strict=True)
        for number, (type, a, b) in enumerate(results):
            yield from map(Observation.of, self._in_value(f"result {number}", type, a, b))
        yield from map(Observation.of, self._in_memory(old.state, new.state))

    def _in_effect(self, number: int, a: Event | None, b: Event | None) -> Iterator[Observation]:
        change = f"effect {number} was {_event(a)}, and is now {_event(b)}"
        if a is None or b is None or a.key != b.key or len(a.operands) != len(b.operands):
            other = " with other attributes" if _event(a) == _event(b) else ""
            yield Observation(f"effect {number}: {a and a.key} {b and b.key}", change + other)
            return
        for type, x, y in zip(a.types, a.operands, b.operands, strict=True):
            for text in self._in_value("", type, x, y):
                seen = f"effect {number} ({_event(a)}) sees different memory:{text}"
                is_inside = isinstance(x, Snapshot) and _event(a) == _event(b)
                yield Observation(f"effect {number}: {text}", seen if is_inside else change)
        now = {snapshot.name: snapshot for snapshot in b.globals}
        for was in (snapshot for snapshot in a.globals if snapshot.name in now):
            for text in self._in_value("", was.element, was, now[was.name]):
                yield Observation.of(f"effect {number} ({_event(a)}) sees different memory:{text}")

    def _in_value(self, what: str, type: Attribute, a: Value, b: Value) -> Iterator[str]:
        if not isinstance(a, Snapshot) or not isinstance(b, Snapshot) or a.name != b.name:
            if not self._refines(b, a):
                yield f"{what} was {_show(a, type)}, and is now {_show(b, type)}"
        elif not _shows_the_same(a.layout, b.layout):
            yield f"{what} was a view of {a.name} with {a.layout}, and now has {b.layout}"
        else:
            for address, text in self._in_cells(a.element, a.layout, a.cells, b.cells):
                cell = f"{a.name}{a.layout.position(address)}"
                yield f"{what}, {cell} {text}" if what else f" {cell} {text}"

    def _in_cells(
        self, element: Attribute, layout: Layout, old: Cells, new: Cells
    ) -> Iterator[tuple[int, str]]:
        addresses: Iterator[int] = iter(sorted(old.keys() | new.keys()))
        if old.origin != new.origin:
            # The initial contents differ, so even elements that neither version accessed may
            # differ.
            every = MemRef.of(Buffer(layout, element, old, "heap")).addresses()
            addresses = chain(addresses, islice(every, _MOST_CELLS_TO_SEARCH))
        for address in addresses:
            was, now = old[address], new[address]
            if not self._refines(now, was):
                yield address, f"was {_show(was, element)}, and is now {_show(now, element)}"

    def _in_memory(self, old: State, new: State) -> Iterator[str]:
        # Skip a global that only one version has. It was folded away, or is internal to that
        # version.
        shared = old.definitions.keys() & new.definitions.keys()
        touched = old.views.keys() | new.views.keys()
        for name in shared:
            if name in touched or old.definitions[name].is_public:
                old.global_memory(name)
                new.global_memory(name)
        for name, view in (new.views | old.views).items():
            is_global = name in old.definitions or name in new.definitions
            if view.buffer.name != name or (is_global and name not in shared):
                continue
            buffer = view.buffer
            # A version that never used this memory left it with its initial contents.
            before, after = (
                state.views[name].buffer if name in state.views else _untouched(state, buffer)
                for state in (old, new)
            )
            if before.is_freed != after.is_freed:
                yield f"{name} is freed in only one version"
            elif not before.is_freed:
                changes = self._in_cells(buffer.element, buffer.layout, before.cells, after.cells)
                yield from (f"{buffer.cell_name(address)} {text}" for address, text in changes)

    def _refines(self, new: Value, old: Value) -> bool:
        """Return whether `new` is a valid replacement for `old`. Anything may replace poison."""
        if old is POISON or new is POISON:
            return old is POISON
        if isinstance(old, int):
            return bool(OPERATORS.eq(new, old))
        if isinstance(old, float) and isinstance(new, float):
            return self._is_same_float(new, old)
        if isinstance(old, tuple) and isinstance(new, tuple):
            olds, news = cast(tuple[Value, ...], old), cast(tuple[Value, ...], new)
            return len(olds) == len(news) and all(map(self._refines, news, olds))
        if isinstance(old, MemRef) and isinstance(new, MemRef) and old.buffer.kind == "argument":
            # Its contents are compared under its own name.
            return repr(new) == repr(old)
        if isinstance(old, MemRef | Snapshot) and isinstance(new, MemRef | Snapshot):
            return self._is_same_memory(_as_snapshot(new), _as_snapshot(old))
        return False

    def _is_same_memory(self, new: Snapshot, old: Snapshot) -> bool:
        if new.name != old.name or not _shows_the_same(old.layout, new.layout):
            return False
        if old.element.name == "memref":
            # Do not compare the contents, as a memref of memrefs may contain itself.
            return True
        return not any(self._in_cells(old.element, old.layout, old.cells, new.cells))

    def _is_same_float(self, new: float, old: float) -> bool:
        self.floats += 1
        self.finite_floats += isfinite(old)
        if self._leeway.ignores_special_values:
            tolerance = self._leeway.tolerance
            return not isfinite(old) or isclose(new, old, rel_tol=tolerance, abs_tol=tolerance)
        if isnan(old):
            # Arithmetic may give any NaN, but a constant keeps its bits.
            bits = {getattr(x, "bits", None) for x in (old, new)}
            return isnan(new) and (None in bits or len(bits) == 1)
        return new == old and copysign(1, new) == copysign(1, old)


def _shows_the_same(a: Layout, b: Layout) -> bool:
    """Return whether two layouts address the same elements.

    The stride of a dimension of size 1 does not matter, nor does the offset of an empty view.
    """
    steps = [[x for size, x in zip(y.sizes, y.strides, strict=True) if size > 1] for y in (a, b)]
    return a.sizes == b.sizes and (not all(a.sizes) or (a.offset, steps[0]) == (b.offset, steps[1]))


def _untouched(state: State, like: Buffer) -> Buffer:
    cells = state.made_up_cells(like.element, token(like.name))
    return Buffer(like.layout, like.element, cells, like.kind, like.name)


def _as_snapshot(value: MemRef | Snapshot) -> Snapshot:
    if isinstance(value, Snapshot):
        return value
    buffer = value.buffer
    cells = Cells(buffer.cells.initial, buffer.cells.origin)
    cells.update(buffer.cells)
    return Snapshot(buffer.name or "", value.layout, buffer.element, cells)
