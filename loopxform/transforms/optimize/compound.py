"""Defines *compound moves*: sequences of transforms that pay off only as a whole."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from .innermost import Innermost, innermost_loops
from .nest import Nest
from .target import Target


@dataclass(frozen=True)
class Situation:
    """What a proposer may look at. It must not change the nest."""

    nest: Nest
    inner_loops: Sequence[Innermost]
    noalias: bool
    target: Target

    @staticmethod
    def of(nest: Nest, noalias: bool, target: Target) -> "Situation":
        return Situation(nest, innermost_loops(nest.ops(), nest.block), noalias, target)


@dataclass(frozen=True)
class CompoundMove:
    apply: Callable[[Nest], bool]
    """Transforms a copy of the nest, and returns False if a step that it needs was declined.

    A loop has the same position in the `loops()` of the copy as in those of the nest.
    """
    is_final: bool = False
    """True if the move leaves nothing for the search over single transforms to improve."""
    cycles: float | None = None
    """The cycles that the nest will take, if the cost model cannot read them from the result."""


Proposer: TypeAlias = Callable[[Situation], Iterable[CompoundMove]]
