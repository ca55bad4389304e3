"""Raises the sizes of a function step by step, until they pass the tiles of both versions."""

from collections.abc import Callable, Generator, Mapping, Sequence
from math import log
from typing import Literal, NamedTuple, TypeAlias, TypeVar

from ..generating.sizes import MARGIN, Size, Sizes

_USUAL_TARGET = 67
"""Every size is raised this far if time allows, even if it meets no constant."""
_GROWTH, _MOST_GROWTH = 6, 8
"""The usual and the largest factor between the sizes of one run and those of the next."""


class Outcome(NamedTuple):
    kind: Literal["complete", "out of bounds", "failed"]
    ops: int
    seconds: float
    """The processor time of running both versions and of comparing them."""
    running: float = 0
    """The part of `seconds` that the compiled code took."""


_Result = TypeVar("_Result")
Search: TypeAlias = Generator[Sizes, Outcome, _Result]
"""Yields the sizes of each run, and is sent its outcome."""


class LargeSizes:
    def __init__(
        self,
        start: Sizes,
        outcome: Outcome,
        limits: Mapping[Size, Sequence[int]],
        seconds_left: Callable[[], float],
    ) -> None:
        """`outcome` comes from a run at `start`. `limits` gives each size's constants."""
        self._start, self._first, self._limits = start, outcome, limits
        self._seconds_left = seconds_left
        self.confined: Sizes = {}
        """The sizes that cannot grow without an access out of bounds, and how large each can be."""
        self._reached = dict(start)

    def search(self) -> Search[None]:
        """Raise all sizes together, and then alone each size that has not passed its constants."""
        # Two whole tiles and a partial one cover a first, an inner and a last tile.
        targets = {
            size: max([_USUAL_TARGET, *(2 * x + MARGIN for x in limits)])
            for size, limits in self._limits.items()
        }
        yield from self._climb(targets, share=0.5 if len(targets) > 1 else 1)
        for size, limits in self._limits.items() if len(targets) > 1 else ():
            if size not in self.confined and self._reached[size] <= max(limits, default=0):
                yield from self._climb({size: targets[size]}, share=0.5)

    def _climb(self, targets: Sizes, share: float) -> Search[None]:
        """Raise some sizes towards `targets`, using `share` of the time that is left."""
        sizes, last, exponent = dict(self._start), self._first, 1.0
        reserve = (1 - share) * self._seconds_left()
        while free := [x for x in targets if x not in self.confined and sizes[x] < targets[x]]:
            level = max(sizes[x] for x in free)
            # Filling and comparing the buffers grows with the sizes too, unless they are static.
            cost = max(last.running, last.seconds / 4, 1e-3)
            affordable = max(self._seconds_left() - reserve - last.seconds, 0) / cost + 1
            highest = level * min(affordable ** (1 / exponent), _MOST_GROWTH)
            limits = [x for size in free for x in self._limits[size]]
            # The last tile is once almost empty and once almost full. With skewed tiles, some
            # corners of the grid are reached only in the latter case.
            passing = [n for x in limits for n in (x + MARGIN, 2 * x - 1)]
            steps = {*passing, *(targets[x] for x in free), _GROWTH * level + 1}
            if not (within := [x for x in steps if level < x <= highest]):
                return
            # Prefer a step that passes a constant, as time may run out before the next one.
            cap = max([x for x in within if x in passing] or within)
            raised = sizes | {x: min(cap, targets[x]) for x in free}
            outcome = yield raised
            if outcome.kind == "out of bounds":
                known = len(self.confined)
                for size in free:
                    sizes[size] = yield from self._largest(sizes, size, raised[size])
                    self._reached[size] = max(self._reached[size], sizes[size])
                if len(self.confined) > known:
                    continue
            if outcome.kind != "complete":
                return
            exponent = max(log(outcome.ops / last.ops) / log(cap / level), 1.0)
            sizes, last = raised, outcome
            self._reached = {x: max(n, sizes[x]) for x, n in self._reached.items()}

    def _largest(self, sizes: Sizes, size: Size, wanted: int) -> Search[int]:
        """Find by bisection how close to `wanted` one size can get, if the others stay."""
        good, bad, number = sizes[size], wanted + 1, wanted
        while good < number:
            if (
                self._seconds_left() <= 0
                or (outcome := (yield sizes | {size: number})).kind == "failed"
            ):
                return good
            good, bad = (number, bad) if outcome.kind == "complete" else (good, number)
            number = (good + bad) // 2
        if good < wanted:
            self.confined[size] = good
        return good
