"""Compares two runs: first the trace in order, then the results, then the memory."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from xdsl.ir import Attribute

from .machine import Event
from .memory import Cells, Freed, MemRef
from .program import Run
from .values import Aborted, OutOfFuel, Undefined, refines, show


def first_difference(old: Run, new: Run, result_types: Sequence[Attribute]) -> str | None:
    """`old` is complete. If `new` is not, its trace so far is compared, and then why it stopped."""
    return next(_differences(old, new, result_types), None)


def _event(event: Event | None) -> str:
    if event is None:
        return "missing"
    return f"{event.name}({', '.join(map(show, event.operands, event.types))})"


def _differences(old: Run, new: Run, result_types: Sequence[Attribute]) -> Iterator[str]:
    for number, (a, b) in enumerate(zip_longest(old.state.trace, new.state.trace), 1):
        if b is None and not new.is_complete:
            break
        if a is None or b is None or a.key != b.key or not refines(b.operands, a.operands):
            other = " with other attributes" if _event(a) == _event(b) else ""
            yield f"effect {number} was {_event(a)}, and is now {_event(b)}{other}"
    if isinstance(new.stop, Undefined):
        yield f"the original is defined, but now {new.stop}"
    if isinstance(new.stop, OutOfFuel):
        yield f"the original ends after {old.ops} ops, but now it runs far longer"
    if isinstance(old.stop, Aborted):
        return
    for number, (type, a, b) in enumerate(zip(result_types, old.results, new.results, strict=True)):
        if not refines(b, a):
            yield f"result {number} was {show(a, type)}, and is now {show(b, type)}"
    for name in old.state.buffers | new.state.buffers:
        yield from _in_memory(name, old.state.buffers.get(name), new.state.buffers.get(name))


def _in_memory(name: str, old: MemRef | None, new: MemRef | None) -> Iterator[str]:
    known = old or new
    assert known is not None
    buffer = known.buffer
    # A version that never asked for this memory left it as it was.
    before, after = (x.buffer.cells if x else Cells(buffer.cells.initial) for x in (old, new))
    if isinstance(before, Freed) != isinstance(after, Freed):
        yield f"{name} is freed in only one version"
    for offset in sorted(before.keys() | after.keys()):
        if not refines(after[offset], before[offset]):
            was, now = (show(cells[offset], buffer.element) for cells in (before, after))
            yield f"{name}{buffer.position(offset)} was {was}, and is now {now}"
