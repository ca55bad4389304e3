"""Finds a *window*: a box of constant size that holds some accesses in every iteration."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from math import prod

from ...ir.expressions import IndexExpr
from ...ir.intervals import Interval
from .accesses import Axis, Place, Reach
from .iteration import Iteration


@dataclass(frozen=True)
class Window:
    shape: Sequence[int]
    reaches: Sequence[Reach]
    origins: Sequence[Sequence[IndexExpr]]
    """Where the window starts in the buffer, in terms that cancel those of each access."""

    @property
    def volume(self) -> int:
        return prod(self.shape)


def windows_around(reaches: Sequence[Reach], iteration: Iteration) -> list[Window] | None:
    """Return windows for all the accesses to one buffer, or None if they have no constant bound.

    A buffer that is only read may get several, such as one for `A[i, k]` and one for `A[j, k]`.
    """
    if not all(axis.places for reach in reaches for axis in reach.axes):
        return None
    whole = _window(reaches, iteration)
    if any(x.effect.is_write for x in reaches):
        return whole and [whole]
    groups: dict[Hashable, list[Reach]] = {}
    for reach in reaches:
        best = (min(axis.places, key=lambda x: _length(x.room)) for axis in reach.axes)
        groups.setdefault(tuple(_base(x, iteration) for x in best), []).append(reach)
    apart = [x for group in groups.values() if (x := _window(group, iteration))]
    return [whole] if whole and whole.volume <= sum(x.volume for x in apart) else apart


def _window(reaches: Sequence[Reach], iteration: Iteration) -> Window | None:
    shape: list[int] = []
    origins: list[list[IndexExpr]] = [[] for _ in reaches]
    for axes in zip(*(x.axes for x in reaches), strict=True):
        choices = [_by_base(axis, iteration) for axis in axes]
        common = [base for base in choices[0] if all(base in x for x in choices)]
        rooms = {base: _hull([x[base].room for x in choices]) for base in common}
        if not rooms:
            return None
        base, room = min(rooms.items(), key=lambda x: _length(x[1]))
        shape.append(_length(room))
        for origin, choice in zip(origins, choices, strict=True):
            origin.append(choice[base].origin + room.least)
    return Window(shape, reaches, origins)


def _by_base(axis: Axis, iteration: Iteration) -> dict[IndexExpr, Place]:
    """Return the tightest place for each base, with its origin moved to equal that base."""
    found: dict[IndexExpr, Place] = {}
    for place in sorted(axis.places, key=lambda x: _length(x.room)):
        shift = iteration.key(place.origin).offset
        room = Interval(place.room.least + shift, place.room.most + shift)
        found.setdefault(_base(place, iteration), Place(place.origin - shift, room))
    return found


def _base(place: Place, iteration: Iteration) -> IndexExpr:
    return IndexExpr(iteration.key(place.origin).terms)


def _hull(rooms: Sequence[Interval]) -> Interval:
    return Interval(min(x.least for x in rooms), max(x.most for x in rooms))


def _length(room: Interval) -> int:
    return room.most - room.least + 1
