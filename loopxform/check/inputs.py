"""All that decides a run."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

FloatData: TypeAlias = Literal["any", "finite", "near one"]


class Overlap(NamedTuple):
    """An argument lies in the memory of an earlier one, or of a global."""

    position: int
    host: str
    shift: int


class Lengths(NamedTuple):
    """A memref argument that loop bounds are loaded from holds one length."""

    position: int
    length: int
    has_starts: bool
    """Lower bounds are loaded from it too, so every other cell is 0."""

    def at(self, offset: int) -> int:
        return 0 if self.has_starts and offset % 2 == 0 else self.length


@dataclass(frozen=True)
class Inputs:
    values: tuple[int | tuple[int, ...] | None, ...]
    """Per argument: an integer, a memref's shape, or None if the seed gives it."""
    seed: int
    overlaps: tuple[Overlap, ...] = ()
    lengths: tuple[Lengths, ...] = ()
    near: int | None = None
    """A constant that most of the made-up integers are at, or next to."""
    effects_write: bool = False
    """Whether external calls and unknown ops change the memory that they can reach."""
    ieee: bool = False
    """Whether floats are computed, rather than hashed."""
    unrounded: bool = False
    """Whether float arithmetic is done in doubles, so that its order hardly matters."""
    floats: FloatData = "any"
    """Near 1, a change in rounding stays small."""
    salt: int = 0
    """Picks what the ops without semantics compute."""
    garbage: int = 0
    """Picks what memory holds before it is written."""
    backwards: bool = False
    """Whether parallel loops take their last trip first."""

    def with_value(self, position: int, value: int | tuple[int, ...]) -> "Inputs":
        return replace(self, values=(*self.values[:position], value, *self.values[position + 1 :]))

    def with_lengths(self, lengths: Lengths) -> "Inputs":
        others = (x for x in self.lengths if x.position != lengths.position)
        return replace(self, lengths=tuple(sorted([*others, lengths])))
