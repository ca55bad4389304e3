"""Records how large the sizes became, and which constants of the new version none exceeded."""

from collections.abc import Mapping, Sequence

from xdsl.ir import Operation

from ..generating.arguments import Arguments
from ..generating.sizes import Size, Sizes
from ..generating.thresholds import SizeConstants, constants_in, trip_totals
from ..running.program import Entry


class SizeCoverage:
    def __init__(
        self,
        arguments: Arguments,
        old: tuple[Entry, Sequence[Operation]],
        new: tuple[Entry, Sequence[Operation]],
    ) -> None:
        before, after = (_limits(arguments, *version) for version in (old, new))
        self.limits = before.keys() | after.keys()
        """The constants that either version uses as sizes."""
        # A rewritten bound often differs from the original by one, and is then not a new constant.
        known = {x + shift for x in (*before, *trip_totals(old[1])) for shift in (-1, 0, 1)}
        known.update(map(abs, constants_in(old[1])))
        self._new_limits = {x: sizes for x, sizes in after.items() if x not in known}
        self._met = [*before.items(), *after.items()]
        self.reached: Sizes = {}
        self.together = 0
        self._confined: set[Size] = set()

    def add(self, sizes: Sizes) -> None:
        for size, number in sizes.items():
            self.reached[size] = max(self.reached.get(size, 0), number)
        self.together = max(self.together, min(sizes.values(), default=0))

    def limits_of(self, size: Size) -> list[int]:
        """Return the constants that limit `size` in either version."""
        return sorted({limit for limit, sizes in self._met if size in sizes})

    def confine(self, size: Size) -> None:
        """Record that a large `size` makes the original undefined, as with a static shape."""
        self._confined.add(size)

    def unpassed(self) -> Mapping[int, list[Size]]:
        """Return each new constant that no size has exceeded, with the sizes that it limits."""
        found: dict[int, list[Size]] = {}
        for limit, met in sorted(self._new_limits.items()):
            sizes = [size for size in met if size in self.reached]
            counting = self.reached if self._confined.issuperset(sizes) else sizes
            if sizes and all(self.reached[size] <= limit for size in counting):
                found[limit] = sizes
        return found


def _limits(arguments: Arguments, entry: Entry, ops: Sequence[Operation]) -> dict[int, list[Size]]:
    found: dict[int, list[Size]] = {}
    if not arguments.sizes or (block := entry.region.first_block) is None:
        return found
    constants = SizeConstants(ops)
    for size in arguments.sizes:
        met = {x for at in size for x in constants.met_by(block.args[at.position], at.is_in_memory)}
        for limit in met:
            if limit < arguments.most(size):
                found.setdefault(limit, []).append(size)
    return found
