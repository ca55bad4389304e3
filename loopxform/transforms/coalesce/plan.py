"""The record of which loops will be merged, and how."""

from collections.abc import Mapping
from dataclasses import dataclass

from xdsl.ir import Attribute, Operation

from ...analysis.carried_values import Wiring
from ...ir.refusal import Refusal
from ...models import Loop, LoopBuilder


@dataclass(frozen=True, kw_only=True)
class MergePlan:
    """Two or more loops that can be merged, in the order in which they appear in the IR.

    Each dimension of a parallel loop counts as a loop.
    """

    loops: tuple[Loop, ...]
    wiring: Wiring
    attributes: Mapping[str, Attribute]
    """The attributes that the merged loop gets."""
    builder: LoopBuilder | None
    """Builds the merged loop. It is None for an irregular band, which becomes an `scf.while`."""
    hoisted: tuple[Operation, ...] = ()
    """The ops between the loops that move to before the band, in this order."""
    beyond_depth: tuple[Loop, ...] = ()
    """The loops that would be merged too, but for the `depth` option."""
    end: Refusal | None = None
    """The reason why the next inner loop is not merged, if there is such a loop."""
    first_busy_level: int = 0
    """The level of the outermost loop that has work to do even if the loops in it are empty."""
    counts: bool = False
    """Whether the old indices are kept in iter_args, instead of being computed by division."""
    chunk: int | None = None
    """The number of iterations of the band that one iteration of a merged parallel loop runs."""

    @property
    def unmerged_dimensions(self) -> list[Loop]:
        """The dimensions of the innermost parallel loop that the `depth` option leaves out."""
        return [x for x in self.beyond_depth if x.op is self.loops[-1].op]
