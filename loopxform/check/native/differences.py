"""Compares two native runs: first their effects in order, then their results, then their memory."""

from collections.abc import Iterator, Sequence
from itertools import chain, count, zip_longest
from typing import TypeAlias

from xdsl.dialects.builtin import TensorType
from xdsl.utils.hints import isa

from ..comparing.leeway import Leeway
from ..running.program import Entry
from ..running.values import Undefined
from .buffers import first_difference
from .program import NativeRun
from .stubs import RETURN
from .trace import Event, Seen, events, final_memory

Noise: TypeAlias = Sequence[tuple[NativeRun, NativeRun]]
"""Pairs of runs that are equally right, such as two that differ in their uninitialized memory."""


class Unsteady(Exception):
    """The runs in a pair of `Noise` take different paths, so that they cannot be compared."""


class Differences:
    def __init__(self, entry: Entry, leeway: Leeway) -> None:
        self._leeway = leeway
        types = zip(entry.names, entry.argument_types, strict=True)
        # Bufferization may overwrite the memory of a tensor.
        self._ignored = {name for name, type in types if isa(type, TensorType)}
        self._tensors = frozenset(k for k, x in enumerate(entry.result_types) if isa(x, TensorType))

    def events(self, run: NativeRun) -> Iterator[Event]:
        return events(run, self._tensors)

    def outputs(self, run: NativeRun) -> list[Seen]:
        """Return the final memory of a complete run, and the operands of its last event."""
        last = [event.operands for event in self.events(run)][-1:]
        return [*final_memory(run).values(), *chain.from_iterable(last)]

    def first(self, old: NativeRun, new: NativeRun, noise: Noise = ()) -> str | None:
        """Describe the first difference that `noise` does not explain. `old` must be complete."""
        runs = [old, new, *chain.from_iterable(noise)]
        if not _have_one_trace(old, new):
            for number, (was, now, *others) in zip(count(1), zip_longest(*map(self.events, runs))):
                if now is None and not new.is_complete:
                    break
                if found := self._in_event(number, was, now, others):
                    return found
        if isinstance(new.stop, Undefined):
            return f"the new version has undefined behaviour: {new.stop}"
        if old.stop is not None or new.stop is not None:
            return None
        before, after, *others = map(final_memory, runs)
        # A global that only one version has was folded away, or is internal to that version.
        for name in [x for x in before if x in after and x not in self._ignored]:
            if found := self._in_values(name, before[name], after[name], [x[name] for x in others]):
                return found.removeprefix(f"{name}, ")
        return None

    def _in_event(
        self, number: int, was: Event | None, now: Event | None, noise: Sequence[Event | None]
    ) -> str | None:
        keys = [x and x.key for x in (was, now, *noise)]
        if keys[2::2] != keys[3::2]:
            raise Unsteady
        change = f"effect {number} was {was or 'missing'}, and is now {now or 'missing'}"
        if was is None or now is None or was.key != now.key:
            return change + (" with other attributes" if str(was) == str(now) else "")
        others = [x for x in noise if x]
        sees = f"effect {number} ({was}) sees different memory"
        for k, pair in enumerate(zip(was.operands, now.operands, strict=True)):
            what = f"result {k}" if was.key == RETURN else str(pair[0])
            if found := self._in_values(what, *pair, [x.operands[k] for x in others]):
                if was.key == RETURN:
                    return found
                return f"{sees}: {found}" if str(was) == str(now) else change
        for name in [x for x in was.globals if x in now.globals]:
            variants = [x.globals[name] for x in others]
            if found := self._in_values(name, was.globals[name], now.globals[name], variants):
                return f"{sees}: {found}"
        return None

    def _in_values(self, what: str, was: Seen, now: Seen, noise: Sequence[Seen]) -> str | None:
        if [x.form for x in noise[::2]] != [x.form for x in noise[1::2]]:
            raise Unsteady
        if was.form != now.form:
            return f"{what} was {was.form}, and is now {now.form}"
        variants = [x.data for x in noise]
        at = first_difference(was.element, was.data, now.data, self._leeway, variants)
        if at is None:
            return None
        where = f"{what}, {was.element_name(at)}" if was.buffer else what
        return f"{where} was {was.at(at)}, and is now {now.at(at)}"


def _have_one_trace(old: NativeRun, new: NativeRun) -> bool:
    """Return whether the traces are the same bytes with the same meaning, which is quick to see."""
    assert old.arena
    assert new.arena
    names = [[region.name for region in arena.regions] for arena in (old.arena, new.arena)]
    return names[0] == names[1] and bytes(old.arena.trace) == bytes(new.arena.trace)
