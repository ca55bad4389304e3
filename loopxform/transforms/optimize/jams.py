"""Chooses which loops to unroll and jam, and by how much."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations, product
from math import prod

from xdsl.ir import Operation

from .cost import Estimate
from .innermost import Innermost
from .target import Target

FACTORS: Sequence[int] = (2, 3, 4, 8)
MOST_COPIES, MOST_OPS, NEAREST = 16, 400, 4
LEAST_GAIN = 1.1
"""The least estimated speedup for which a change is made, since the cost model is rough."""
_PRICE_OF_A_COPY = 1.005

Jams = Mapping[Operation, int]


def jam_options(inner: Innermost, order: Sequence[int]) -> Iterator[dict[int, int]]:
    """Yield each way to jam at most two levels, as a map from level to factor.

    A level qualifies only if the loops inside it have the same bounds in all of its copies.
    """
    yield {}
    levels = [level for level in order[-1 - NEAREST : -1] if _is_uniform(inner, order, level)][::-1]
    for count in (1, 2):
        for chosen in combinations(levels, count):
            for factors in product(FACTORS, repeat=count):
                jams, copies = dict(zip(chosen, factors, strict=True)), prod(factors)
                is_long_enough = all(
                    inner.levels[level].trip_count >= x for level, x in jams.items()
                )
                if is_long_enough and copies <= min(MOST_COPIES, MOST_OPS // inner.size):
                    yield jams


def _is_uniform(inner: Innermost, order: Sequence[int], level: int) -> bool:
    inside, bounded_by = order[order.index(level) + 1 :], inner.levels[level].bounded_by
    return not any(level in inner.levels[x].bounded_by or x in bounded_by for x in inside)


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
        if (op := inner.levels[level].loop.op) in jams and _is_uniform(inner, order, level)
    }
    return Estimate(inner, target, order, factors).cycles


def total_cycles(inner_loops: Sequence[Innermost], target: Target) -> float:
    return sum(cycles(inner, target, {}) for inner in inner_loops)


def choose_jams(
    inner_loops: Sequence[Innermost],
    fixed: set[Operation],
    target: Target,
    is_legal: Callable[[Operation, int], bool],
    most_copies: int,
) -> Jams:
    """Return the factor for each loop to jam, starting with the costliest innermost loop.

    A jam is chosen only if it speeds up all the innermost loops that it copies, taken together.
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
            if all(is_legal(loop, factor) for loop, factor in jams.items()):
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
