"""The plan of a merge."""

from collections.abc import Mapping
from dataclasses import dataclass

from xdsl.ir import Attribute, Operation

from ...analysis.carried_values import Wiring
from ...ir.refusal import Refusal
from ...models import Loop, LoopBuilder


@dataclass(frozen=True, kw_only=True)
class MergePlan:
    """Two or more loops that can be merged, in the order of the text.

    Each dimension of a parallel loop counts as a loop.
    """

    loops: tuple[Loop, ...]
    wiring: Wiring
    attributes: Mapping[str, Attribute]
    """Those of the merged loop."""
    builder: LoopBuilder | None
    """None for an irregular band, whose trips cannot be counted ahead: it becomes a while loop."""
    hoisted: tuple[Operation, ...] = ()
    """Ops between the loops that can run once, ahead of the band, in this order."""
    beyond_depth: tuple[Loop, ...] = ()
    """The loops that only the `depth` option keeps out."""
    end: Refusal | None = None
    """Why the band goes no deeper, if there is a deeper loop."""
    first_busy_level: int = 0
    """The outermost loop that does something even if the loops in it are empty."""
    counts: bool = False
    """Whether the indices are to be kept as counters."""
