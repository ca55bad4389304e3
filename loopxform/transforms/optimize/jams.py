"""Chooses which loops to unroll and jam, and by how much."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations, product
from math import prod

from xdsl.ir import Operation

from .cost import Estimate
from .innermost import Innermost

FACTORS: Sequence[int] = (2, 3, 4, 8)
MOST_COPIES, MOST_OPS, NEAREST = 16, 400, 4
LEAST_GAIN = 1.1
"""The model is rough, so a change has to promise this much."""
_PRICE_OF_A_COPY = 1.005

Jams = Mapping[Operation, int]


def jam_options(leaf: Innermost, order: Sequence[int]) -> Iterator[dict[int, int]]:
    """For one or two levels. The bounds of the loops inside have to be the same in all copies."""
    yield {}
    levels = [level for level in order[-1 - NEAREST : -1] if _is_uniform(leaf, order, level)][::-1]
    for count in (1, 2):
        for chosen in combinations(levels, count):
            for factors in product(FACTORS, repeat=count):
                jams, copies = dict(zip(chosen, factors, strict=True)), prod(factors)
                has_trips = all(leaf.levels[level].trips >= x for level, x in jams.items())
                if has_trips and copies <= min(MOST_COPIES, MOST_OPS // leaf.size):
                    yield jams


def _is_uniform(leaf: Innermost, order: Sequence[int], level: int) -> bool:
    inside, bounded_by = order[order.index(level) + 1 :], leaf.levels[level].bounded_by
    return not any(level in leaf.levels[x].bounded_by or x in bounded_by for x in inside)


def best_cycles(
    leaf: Innermost, cache: int, order: Sequence[int], tiles: Mapping[int, int] | None = None
) -> float:
    """With the best jam, whether or not that turns out to be legal."""
    return min(
        Estimate(leaf, cache, order, x, tiles or {}).cycles for x in jam_options(leaf, order)
    )


def cycles(leaf: Innermost, cache: int, jams: Jams) -> float:
    order = range(len(leaf.levels))
    factors = {
        level: jams[op]
        for level in order
        if (op := leaf.levels[level].loop.op) in jams and _is_uniform(leaf, order, level)
    }
    return Estimate(leaf, cache, order, factors).cycles


def choose_jams(
    leaves: Sequence[Innermost],
    fixed: set[Operation],
    cache: int,
    is_legal: Callable[[Operation, int], bool],
) -> Jams:
    """For the costliest leaf first. A jam has to pay for all the leaves that it copies."""
    chosen: dict[Operation, int] = {}
    taken = set(fixed)
    within = defaultdict[Operation, list[Innermost]](list)
    for leaf in leaves:
        for level in leaf.levels:
            within[level.loop.op].append(leaf)
    for leaf in sorted(leaves, key=lambda leaf: -cycles(leaf, cache, {})):
        for jams in _offers(leaf, cache):
            copied = max((within[loop] for loop in jams), key=len)
            if any(x.is_short or x.op in taken for x in copied):
                continue
            if all(is_legal(loop, factor) for loop, factor in jams.items()):
                before = sum(cycles(x, cache, {}) for x in copied)
                if before >= LEAST_GAIN * sum(cycles(x, cache, jams) for x in copied):
                    chosen |= jams
                    taken.update(x.op for x in copied)
                    break
    return chosen


def _offers(leaf: Innermost, cache: int) -> list[Jams]:
    """The jams that would pay for this leaf, the best first."""
    enough, offers = cycles(leaf, cache, {}) / LEAST_GAIN, list[tuple[float, Jams]]()
    for option in jam_options(leaf, range(len(leaf.levels))):
        jams = {leaf.levels[level].loop.op: factor for level, factor in option.items()}
        if (leaf.streams or leaf.recurrences) and (after := cycles(leaf, cache, jams)) < enough:
            offers.append((after * _PRICE_OF_A_COPY ** prod(jams.values()), jams))
    return [jams for _, jams in sorted(offers, key=lambda offer: offer[0])]
