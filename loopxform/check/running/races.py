"""Finds two iterations of a parallel loop that access one element, where at least one writes it."""

from .memory import Buffer
from .values import Undefined

Trip = tuple[int, ...]


class ParallelRun:
    """One execution of a parallel loop."""

    def __init__(self, title: str) -> None:
        self._title = title
        self.trip: Trip = ()
        # Iterations run one after another, so it is enough to remember the first that read each
        # element, and the first that wrote it.
        self._readers: dict[tuple[Buffer, int], Trip] = {}
        self._writers: dict[tuple[Buffer, int], Trip] = {}

    def touch(self, buffer: Buffer, address: int, writes: bool) -> None:
        cell, trip = (buffer, address), self.trip
        if (other := self._writers.get(cell, trip)) is not trip:
            raise self._race(cell, other, "writes", "writes" if writes else "reads")
        if writes and (other := self._readers.get(cell, trip)) is not trip:
            raise self._race(cell, other, "reads", "writes")
        (self._writers if writes else self._readers).setdefault(cell, trip)

    def _race(self, cell: tuple[Buffer, int], other: Trip, does: str, and_this: str) -> Undefined:
        first, second = (f"({', '.join(map(str, trip))})" for trip in (other, self.trip))
        return Undefined(
            f"{self._title} has a race: iteration {first} {does} {cell[0].cell_name(cell[1])},"
            f" and iteration {second} {and_this} it"
        )
