"""Chooses which loops to unroll and jam, and by how much."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations, product
from math import prod

from xdsl.ir import Operation

from ...analysis.cost import Estimate
from ...analysis.leaves import Leaf

FACTORS: Sequence[int] = (2, 3, 4, 8)
MOST_COPIES, MOST_OPS, NEAREST = 16, 400, 4
LEAST_GAIN = 1.1
"""The model is rough, so a change has to promise this much."""
_PRICE_OF_A_COPY = 1.005

Jams = Mapping[Operation, int]


def jam_options(leaf: Leaf, order: Sequence[int]) -> Iterator[dict[int, int]]:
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


def _is_uniform(leaf: Leaf, order: Sequence[int], level: int) -> bool:
    inside, bounded_by = order[order.index(level) + 1 :], leaf.levels[level].bounded_by
    return not any(level in leaf.levels[x].bounded_by or x in bounded_by for x in inside)


def best_cycles(
    leaf: Leaf, cache: int, order: Sequence[int], tiles: Mapping[int, int] | None = None
) -> float:
    """With the best jam, whether or not that turns out to be legal."""
    return min(
        Estimate(leaf, cache, order, x, tiles or {}).cycles for x in jam_options(leaf, order)
    )


def cycles(leaf: Leaf, cache: int, jams: Jams) -> float:
    order = range(len(leaf.levels))
    factors = {
        level: jams[op]
        for level in order
        if (op := leaf.levels[level].loop.op) in jams and _is_uniform(leaf, order, level)
    }
    return Estimate(leaf, cache, order, factors).cycles


def choose_jams(
    leaves: Sequence[Leaf], cache: int, is_legal: Callable[[Operation, int], bool]
) -> Jams:
    """For the costliest leaf first. A jam is judged by all the leaves that it copies."""
    chosen: dict[Operation, int] = {}
    for leaf in sorted(leaves, key=lambda leaf: -cycles(leaf, cache, {})):
        loops = [level.loop.op for level in leaf.levels]
        if any(loop in chosen for loop in loops):
            continue
        offers: list[tuple[float, Jams]] = []
        for option in jam_options(leaf, range(len(loops))):
            jams = {loops[level]: factor for level, factor in option.items()}
            copied = [x for x in leaves if any(y.loop.op in jams for y in x.levels)]
            if copied and not any(y.loop.op in chosen for x in copied for y in x.levels):
                before, after = (sum(cycles(x, cache, y) for x in copied) for y in ({}, jams))
                if before >= LEAST_GAIN * after:
                    price = after * _PRICE_OF_A_COPY ** prod(jams.values())
                    offers.append((price - before, jams))
        offers.sort(key=lambda offer: offer[0])
        legal = (x for _, x in offers if all(is_legal(*each) for each in x.items()))
        chosen |= next(legal, chosen)
    return chosen
