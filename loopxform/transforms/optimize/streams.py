"""Describes to the cost model how accesses move, and what one iteration needs from another."""

from dataclasses import dataclass

MOST_INTERLEAVED = 4


@dataclass(frozen=True)
class Stream:
    """The sequence of elements that one load or store accesses as the loops run."""

    buffer: object
    strides: tuple[tuple[int, ...], ...]
    """How far one iteration moves the access, by level and by dimension (the contiguous one last).
    """
    element_bytes: int
    is_write: bool
    rows_collide: bool
    """Whether the row length is a multiple of the page size, so rows compete for a cache set."""

    def moves(self, level: int) -> bool:
        return any(self.strides[level])

    def is_dense(self, level: int) -> bool:
        """Return whether consecutive iterations of `level` access adjacent elements."""
        *rows, column = self.strides[level] or (0,)
        return abs(column) == 1 and not any(rows)

    def vectors_per_access(self, level: int) -> int | None:
        """Return how many vectors LLVM moves for one vector of elements, or None if it gathers.

        For a small stride, it loads all the elements in between too, and shuffles them.
        """
        *rows, column = self.strides[level] or (0,)
        most = 1 if self.is_write else MOST_INTERLEAVED
        return abs(column) if 0 < abs(column) <= most and not any(rows) else None


@dataclass(frozen=True)
class Recurrence:
    """A value that one iteration needs from an earlier iteration."""

    element: Stream | None
    """The store that passes the value on, or None if it is an iter_arg of the innermost loop."""
    gap: tuple[int, ...]
    """The subscripts of the store minus those of the load."""
    latency: int

    def is_carried_by(self, level: int, innermost: int) -> bool:
        if self.element is None:
            return level == innermost
        strides = self.element.strides[level]
        if not any(strides):
            return not any(self.gap)
        stride, gap = next(pair for pair in zip(strides, self.gap, strict=True) if pair[0])
        return gap // stride > 0 and self.gap == tuple(gap // stride * x for x in strides)

    @property
    def is_in_register(self) -> bool:
        return not any(self.gap)
