"""Why a transform leaves a loop as it is."""

from dataclasses import dataclass

from xdsl.ir import Operation

from ..ir.names import name_of
from ..models import Loop


@dataclass(frozen=True)
class Refusal:
    reason: str
    """In words that a user can act on."""
    ops: tuple[Operation, ...] = ()
    """The ops at fault, if other than the loop itself."""
    is_obvious: bool = False
    """The loop is not the kind that the transform is for. Only who chose it needs to be told."""

    def explained(self, before: str = "", after: str = "") -> "Refusal":
        return Refusal(f"{before}{self.reason}{after}", self.ops, self.is_obvious)


def loop_name(loop: Loop) -> str:
    return f"loop {name_of(loop.induction_variable, 'with an unnamed index')}"
