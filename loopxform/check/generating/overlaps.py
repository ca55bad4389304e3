"""Generates ways for memref arguments to overlap each other, or a global."""

from collections.abc import Iterator, Mapping
from itertools import count
from random import Random

from xdsl.dialects.builtin import MemRefType, UnrankedMemRefType
from xdsl.ir import Attribute
from xdsl.utils.hints import isa

from ..running.program import Entry
from ..running.state import Global
from .inputs import Overlap

_SHIFTS = (0, 0, 1, -1, 1, -1, 2, -2, 3, -5)


def _kind(type: Attribute) -> tuple[Attribute, Attribute] | None:
    """Return what two memrefs must have in common to overlap.

    Memory is stored as whole elements and not as bytes, so the element types must be equal.
    """
    if isa(type, MemRefType | UnrankedMemRefType):
        return type.element_type, type.memory_space
    return None


def overlaps_of(
    entry: Entry, globals: Mapping[str, Global], seed: int, tries_ends: bool
) -> Iterator[tuple[Overlap, ...]]:
    """Yield overlaps to try, if any arguments can overlap.

    The first puts all such arguments at one address. The rest shift one argument, or all of them,
    by a few elements. With `tries_ends`, every other one has two buffers share a single element,
    which a run-time test for overlap is most likely to miss.
    """
    hosts = {name: _kind(x.type) for name, x in globals.items() if not x.is_constant}
    choices: dict[int, list[str]] = {}
    for position, (name, type) in enumerate(zip(entry.names, entry.argument_types, strict=True)):
        if (kind := _kind(type)) and position not in entry.unaliased:
            if alike := [host for host, other in hosts.items() if other == kind]:
                choices[position] = alike
            hosts[name] = kind
    if not choices:
        return
    yield tuple(Overlap(position, alike[0], 0) for position, alike in choices.items())
    random = Random(seed)
    ends = [Overlap(k, host, 0, side) for k in choices for host in choices[k] for side in (1, -1)]
    for number in count():
        if tries_ends:
            yield (ends[number % len(ends)],)
        guests = random.sample(list(choices), 1 if number % 3 else len(choices))
        yield tuple(
            Overlap(position, random.choice(choices[position]), random.choice(_SHIFTS))
            for position in sorted(guests)
        )
