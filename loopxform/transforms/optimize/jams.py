"""Chooses which loops to unroll and jam, and by how much."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from itertools import combinations, product
from math import prod

from xdsl.ir import Operation

from .cost import Estimate
from .innermost import Innermost, Level
from .target import Target

FACTORS: Sequence[int] = (2, 3, 4, 8)
MOST_COPIES, MOST_JAMMED_OPS, NEAREST = 16, 400, 4
LEAST_GAIN = 1.1
"""The least estimated speedup for which a change is made, since the cost model is rough."""
_PRICE_OF_A_COPY = 1.005
_ITERATIONS_PER_CORNER = 8
"""A triangular loop must be this many times as long as its corners, which are not jammed."""
_MOST_COPIES_WITH_CORNERS = 12
"""Each copy has corners of its own, so the code grows faster than the number of copies."""

Jams = Mapping[Operation, int]


def jam_options(inner: Innermost, order: Sequence[int]) -> Iterator[dict[int, int]]:
    """Yield each way to jam at most two levels, as a map from level to factor."""
    yield {}
    most = {level: _most_copies(inner, order, level) for level in order[-1 - NEAREST : -1]}
    levels = [level for level in reversed(most) if most[level] > 1]
    triangular = {level for level in levels if _varying(inner, order, level)}
    for count in (1, 2):
        for chosen in combinations(levels, count):
            limit = MOST_COPIES if triangular.isdisjoint(chosen) else _MOST_COPIES_WITH_CORNERS
            for factors in product(FACTORS, repeat=count):
                jams, copies = dict(zip(chosen, factors, strict=True)), prod(factors)
                is_long_enough = all(x <= most[level] for level, x in jams.items())
                if is_long_enough and copies <= min(limit, MOST_JAMMED_OPS // inner.size):
                    yield jams


def _varying(inner: Innermost, order: Sequence[int], level: int) -> list[Level]:
    """Return the loops inside `level` whose bounds differ between its copies."""
    inside, bounded_by = order[order.index(level) + 1 :], inner.levels[level].bounded_by
    return [
        inner.levels[x] for x in inside if level in inner.levels[x].bounded_by or x in bounded_by
    ]


def is_triangular(inner: Innermost, level: int) -> bool:
    """Return whether jamming `level` around this innermost loop leaves corners."""
    return bool(_varying(inner, range(len(inner.levels)), level))


def _most_copies(inner: Innermost, order: Sequence[int], level: int) -> float:
    ours = inner.levels[level]
    if not (varying := _varying(inner, order, level)):
        return ours.trip_count
    loops = [ours, *varying]
    if any(level in x.slides_with or x.loop.ranges[0].constant_step != 1 for x in loops):
        return 1
    return min(x.trip_count for x in loops) / _ITERATIONS_PER_CORNER


def best_cycles(
    inner: Innermost, target: Target, order: Sequence[int], tiles: Mapping[int, int] | None = None
) -> float:
    """Return the estimated cycles with the best unroll-and-jam, whether or not that is legal."""
    return min(
        Estimate(inner, target, order, x, tiles or {}).cycles for x in jam_options(inner, order)
    )


def cycles(inner: Innermost, target: Target, jams: Jams) -> float:
    order = range(len(inner.levels))
    factors = {
        level: jams[op]
        for level in order
        if (op := inner.levels[level].loop.op) in jams and _most_copies(inner, order, level) > 1
    }
    return Estimate(inner, target, order, factors).cycles


def total_cycles(inner_loops: Sequence[Innermost], target: Target) -> float:
    return sum(cycles(inner, target, {}) for inner in inner_loops)


def choose_jams(
    inner_loops: Sequence[Innermost],
    fixed: set[Operation],
    target: Target,
    jammed_by: Callable[[Operation, int], Container[Operation]],
    most_copies: int,
) -> Jams:
    """Return the factor for each loop to jam, starting with the costliest innermost loop.

    A jam is chosen only if it speeds up all the innermost loops that it copies, taken together.
    `jammed_by` returns the inner loops that may be jammed when a loop is unrolled by a factor.
    """
    chosen: dict[Operation, int] = {}
    taken = set(fixed)
    within = defaultdict[Operation, list[Innermost]](list)
    for inner in inner_loops:
        for level in inner.levels:
            within[level.loop.op].append(inner)
    for inner in sorted(inner_loops, key=lambda inner: -cycles(inner, target, {})):
        for jams in _offers(inner, target):
            if prod(jams.values()) > most_copies:
                continue
            copied = max((within[loop] for loop in jams), key=len)
            if any(x.is_short or x.op in taken for x in copied):
                continue
            if all(inner.op in jammed_by(loop, factor) for loop, factor in jams.items()):
                before = sum(cycles(x, target, {}) for x in copied)
                if before >= LEAST_GAIN * sum(cycles(x, target, jams) for x in copied):
                    chosen |= jams
                    taken.update(x.op for x in copied)
                    break
    return chosen


def _offers(inner: Innermost, target: Target) -> list[Jams]:
    """Return the jams that would speed up this innermost loop enough, the best first."""
    enough, offers = cycles(inner, target, {}) / LEAST_GAIN, list[tuple[float, Jams]]()
    for option in jam_options(inner, range(len(inner.levels))):
        jams = {inner.levels[level].loop.op: factor for level, factor in option.items()}
        if (inner.streams or inner.recurrences) and (after := cycles(inner, target, jams)) < enough:
            offers.append((after * _PRICE_OF_A_COPY ** prod(jams.values()), jams))
    return [jams for _, jams in sorted(offers, key=lambda offer: offer[0])]
