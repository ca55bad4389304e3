"""Finds the *parts* of a window that its accesses use, as few boxes of run-time size."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from xdsl.ir import SSAValue

from ...ir.expressions import IndexExpr
from .accesses import Reach
from .iteration import Guard, Iteration
from .windows import Window


@dataclass(frozen=True)
class Part:
    """A box in a buffer, given by fixed expressions. It is empty unless all its guards hold."""

    first: Sequence[IndexExpr]
    last: Sequence[IndexExpr]
    origin: Sequence[IndexExpr]
    """Where the window starts."""
    guards: Sequence[Guard]
    loose: frozenset[int]
    """The dimensions in which the box has to be cut at the ends of the buffer and the window."""
    is_exact: bool
    """Whether every element of the box is accessed."""

    def values(self) -> Iterator[SSAValue]:
        sides = (side for guard in self.guards for side in guard)
        return (x for y in (*sides, *self.first, *self.last, *self.origin) for x in y.values())


def parts_of(window: Window) -> Iterator[tuple[Reach, Part]]:
    for reach, origin in zip(window.reaches, window.origins, strict=True):
        axes = list(zip(reach.axes, origin, window.shape, strict=True))
        first = [x.first or start for x, start, _ in axes]
        last = [x.last or start + size - 1 for x, start, size in axes]
        loose = frozenset(k for k, x in enumerate(reach.axes) if not x.is_tight)
        yield reach, Part(first, last, origin, reach.guards, loose, reach.is_exact)


def merged(parts: Iterable[Part], iteration: Iteration) -> list[Part]:
    """Join the parts whose ends differ by constants, and drop those that another one contains."""
    families: dict[Hashable, dict[tuple[frozenset[Guard], frozenset[int]], Part]] = {}
    for part in parts:
        ends = tuple(IndexExpr(iteration.key(x).terms) for x in (*part.first, *part.last))
        guards = frozenset(Guard(*map(iteration.key, guard)) for guard in part.guards)
        family, key = families.setdefault(ends, {}), (guards, part.loose)
        family[key] = _joined(family[key], part, iteration) if key in family else part
    kept: list[Part] = []
    for family in families.values():
        (fewest, _), best = min(family.items(), key=lambda x: (len(x[0][1]), len(x[0][0])))
        kept += (
            part
            for (guards, _), part in family.items()
            if part is best or not fewest <= guards or _sticks_out(_excess(best, part, iteration))
        )
    return kept


def _excess(a: Part, b: Part, iteration: Iteration) -> list[tuple[int, int]]:
    """Return how far `b` extends below and above `a`, in each dimension."""
    pairs = (zip(a.first, b.first, strict=True), zip(b.last, a.last, strict=True))
    below, above = ([(iteration.key(x) - iteration.key(y)).offset for x, y in z] for z in pairs)
    return list(zip(below, above, strict=True))


def _sticks_out(excess: Sequence[tuple[int, int]]) -> bool:
    return any(max(x) > 0 for x in excess)


def _joined(a: Part, b: Part, iteration: Iteration) -> Part:
    excess = _excess(a, b, iteration)
    is_exact = a.is_exact and not _sticks_out(excess)
    is_exact = is_exact or (b.is_exact and not _sticks_out(_excess(b, a, iteration)))
    different = [k for k, x in enumerate(excess) if any(x)]
    if a.is_exact and b.is_exact and len(different) == 1:
        below, _ = excess[k := different[0]]
        # The boxes touch if the one that starts first is long enough to reach the other.
        lower = b if below > 0 else a
        length = ((lower.last[k] - lower.first[k]).constant or 0) + 1
        is_exact = is_exact or abs(below) <= length
    return replace(
        a,
        first=[x - max(below, 0) for x, (below, _) in zip(a.first, excess, strict=True)],
        last=[x + max(above, 0) for x, (_, above) in zip(a.last, excess, strict=True)],
        is_exact=is_exact,
    )
