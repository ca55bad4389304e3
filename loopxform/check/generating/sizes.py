"""Picks sizes around the constants of both versions, such as tile sizes and unroll factors."""

from collections.abc import Callable, Iterator, Sequence, Set
from itertools import combinations, count
from math import ceil, log2, prod
from random import Random
from typing import NamedTuple, TypeAlias


class Place(NamedTuple):
    """An integer argument, one extent of a memref argument, or the bounds stored in a memref."""

    position: int
    axis: int | None = None
    is_in_memory: bool = False


Size: TypeAlias = tuple[Place, ...]
"""A group of places that all get the same number."""
Sizes: TypeAlias = dict[Size, int]

SMALL = 3
_LARGEST_SMALL = 4096
"""Every constant up to this is tried. A larger one is tried only if it is used as a size."""
_MOST_THRESHOLDS = 8
MARGIN = 3
"""How far a size goes beyond a constant, as a loop may stop short of its size, as in a stencil."""


def _small(constants: Set[int]) -> set[int]:
    return {abs(number) for number in constants if 2 <= abs(number) <= _LARGEST_SMALL}


def _spread(numbers: set[int]) -> list[int]:
    """Return a sample of `numbers` that includes the largest.

    An unrolled body has one constant per copy, which is too many to try.
    """
    descending = sorted(numbers, reverse=True)
    return descending[:: ceil(len(descending) / _MOST_THRESHOLDS) or 1][::-1]


class SizeSearch:
    """Picks sizes that fit the fuel, by estimating how the cost of a run grows with each size."""

    def __init__(
        self, sizes: Sequence[Size], old: Set[int], new: Set[int], limits: Set[int], seed: int
    ) -> None:
        """`old` and `new` are the constants of each version, and `limits` those used as sizes."""
        self._sizes, self._random = sizes, Random(seed)
        added = _spread(_small(new) - _small(old))
        self._thresholds = [*added, *_spread(_small(old)), 16, 64, 256]
        large = sorted(x for x in limits if x > _LARGEST_SMALL)
        self._first = [*(added[::-1][:3] or self._thresholds[-4:-2]), *large[::-1][:2]]
        self._base_cost, self._exponents = 0, dict[Size, int]()

    def calibrate(self, cost_of: Callable[[Sizes], int | None], step: int) -> bool:
        """Measure how the cost grows with each size, and return False if that is impossible.

        `cost_of` returns the number of ops in a run, or None if the run does not finish. `step` is
        the largest step of a loop.
        """
        small = dict.fromkeys(self._sizes, SMALL)
        if not self._sizes or (base := cost_of(small)) is None:
            return False
        self._base_cost = max(base, 1)
        for size in self._sizes:
            growth = (cost_of(small | {size: 4 * SMALL}) or base) / self._base_cost
            self._exponents[size] = max(0, ceil(log2(max(growth, 1)) / 2 - 0.1))
            if growth == 1 and step >= 4 * SMALL:
                # Such a loop has a single iteration at both of the sizes above.
                self._exponents[size] = int((cost_of(small | {size: 2 * step}) or base) > base)
        return True

    @property
    def bounds(self) -> list[Size]:
        """Return the sizes that affect how long a run takes."""
        return [size for size, exponent in self._exponents.items() if exponent]

    def _cost(self, sizes: Sizes) -> float:
        growths = (max(n / SMALL, 1) ** self._exponents[size] for size, n in sizes.items())
        return self._base_cost * prod(growths)

    def _with(self, large: Sequence[Size], number: int) -> Sizes:
        return dict.fromkeys(self._sizes, SMALL) | dict.fromkeys(large, number)

    def draws(self, fuel: int) -> Iterator[Sizes]:
        """Yield the planned sizes, alternating with random ones, and then only random ones."""
        mixes = (self._mix(number, fuel / 100) for number in count())
        for sizes, allowance in self._planned(fuel):
            if self._cost(sizes) <= allowance:
                yield sizes
                yield next(mixes)
        yield from mixes

    def _filled(self, large: Sequence[Size], number: int, allowance: float) -> Sizes:
        """Set the sizes in `large` to `number`, and the others a little higher if fuel allows."""
        for others in (7, 6, 5, 4):
            sizes = dict.fromkeys(self._sizes, others) | dict.fromkeys(large, number)
            if self._cost(sizes) <= allowance:
                return sizes
        return self._with(large, number)

    def _planned(self, fuel: int) -> Iterator[tuple[Sizes, float]]:
        for threshold in self._first:
            past = threshold + MARGIN
            if self._cost(together := self._with(self._sizes, past)) <= fuel / 2:
                yield together, fuel / 2
            for size in self.bounds:
                is_cheap = self._cost(self._with([size], 3 * past)) <= fuel / 10
                yield self._filled([size], 3 * past if is_cheap else past, fuel / 10), fuel
            if self._cost(together) > fuel / 2:
                for pair in combinations(self.bounds, 2):
                    yield self._with(pair, past), fuel / 10
        for threshold in self._first:
            for number in (threshold, threshold - 1, 2 * threshold, 3 * threshold + 1):
                if self._cost(together := self._with(self._sizes, number)) <= fuel / 25:
                    yield together, fuel / 25
                else:
                    yield from ((self._with([size], number), fuel / 25) for size in self.bounds)

    def _mix(self, number: int, allowance: float) -> Sizes:
        random, threshold = self._random, self._thresholds[number % len(self._thresholds)]

        def near(threshold: int) -> int:
            times = random.choice([1, 1, 1, 2, 2, 3, 4])
            return max(0, times * threshold + random.choice([-1, 0, 0, 1, 1, 2]))

        sizes = dict.fromkeys(self._sizes, near(threshold))
        if random.random() < 0.7:
            choices = [threshold, threshold, random.choice(self._thresholds), SMALL]
            sizes = {size: near(random.choice(choices)) for size in self._sizes}
        *others, last = random.sample(self.bounds, len(self.bounds)) or [self._sizes[0]]
        for size in others:
            if self._cost(sizes) > allowance:
                sizes[size] = random.randint(1, SMALL)
        while self._cost(sizes) > 4 * allowance and sizes[last] > SMALL:
            sizes[last] = random.randint(sizes[last] // 4, sizes[last] - 1)
        return sizes
