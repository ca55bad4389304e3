"""The inputs of a run, which determine everything that it does."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

FloatData: TypeAlias = Literal["any", "finite", "near one"]


class Overlap(NamedTuple):
    """Places an argument `shift` elements into `host`, an earlier argument or a global."""

    position: int
    host: str
    shift: int
    side: int = 0
    """With 1, it instead starts at the host's last element. With -1, it ends at the first."""


class Lengths(NamedTuple):
    """Fills a memref argument, from which loop bounds are loaded, with a single length."""

    position: int
    length: int
    has_starts: bool
    """Whether lower bounds are loaded from it too, in which case every other element is 0."""

    def at(self, offset: int) -> int:
        return 0 if self.has_starts and offset % 2 == 0 else self.length


@dataclass(frozen=True)
class Inputs:
    values: tuple[int | tuple[int, ...] | None, ...]
    """For each argument, an integer, a memref's shape, or None if it is generated from the seed."""
    seed: int
    overlaps: tuple[Overlap, ...] = ()
    lengths: tuple[Lengths, ...] = ()
    near: int | None = None
    """If set, most generated integers are within 1 of this constant."""
    effects_write: bool = False
    """Whether external calls and unknown ops change the memory that they can reach."""
    ieee: bool = False
    """Whether floats are computed, rather than hashed."""
    unrounded: bool = False
    """Whether float arithmetic is done in doubles, so that its order hardly matters."""
    floats: FloatData = "any"
    """Which floats are generated. Near 1, the effect of a change in rounding stays small."""
    salt: int = 0
    """The seed for what unknown ops compute."""
    garbage: int = 0
    """The seed for the contents of uninitialized memory."""
    rounding: int = 0
    """In a native run, 1 rounds every float result up, and -1 rounds it down."""
    dominant: bool = False
    """In a native run, whether matrices are diagonally dominant, which keeps solvers finite."""
    backwards: bool = False
    """Whether parallel loops run their iterations in reverse order."""
    may_leave_views: bool = True
    """Whether an access outside a view is defined, as long as it is inside the view's buffer."""
    speculates_tensors: bool = False
    """Whether an op on tensors gives poison where it would otherwise be undefined."""
    last_effect: int | None = None
    """The number, from 1, of an external call or unknown op that ends the program."""
    gives_up_early: bool = True
    """Whether the run stops as soon as it enters a loop that is too long for its fuel."""

    def with_value(self, position: int, value: int | tuple[int, ...]) -> "Inputs":
        return replace(self, values=(*self.values[:position], value, *self.values[position + 1 :]))

    def with_lengths(self, lengths: Lengths) -> "Inputs":
        others = (x for x in self.lengths if x.position != lengths.position)
        return replace(self, lengths=tuple(sorted([*others, lengths])))
