"""Whether trips may run in another order. See `docs/dependences.md`."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from xdsl.ir import Operation

from ...ir.names import op_name
from ..aliasing import NOALIAS_WOULD_HELP
from ..effects import own_touches, returns_itself
from ..refusals import Refusal
from .conflicts import Condition, Conflicts
from .solver import OverBudget

_T = TypeVar("_T")


def why_order_is_fixed(ops: Iterable[Operation]) -> Refusal | None:
    """An op of unknown effect, or one that may not return, forbids all reordering around it."""
    for op in (nested for each in ops for nested in each.walk()):
        if any(touch.memref is None for touch in own_touches(op)):
            return Refusal(f"{op_name(op)} may have any effect", (op,))
        if not returns_itself(op):
            return Refusal(f"{op_name(op)} may not return", (op,))
    return None


def decide(noalias: bool, attempt: Callable[[Conflicts], _T | Refusal]) -> _T | Refusal:
    """The result of `attempt`. A refusal names what would remain if arguments did not overlap."""

    def within_budget(noalias: bool) -> _T | Refusal:
        try:
            return attempt(Conflicts(noalias))
        except OverBudget as error:
            return Refusal(str(error))

    result = within_budget(noalias)
    if noalias or not isinstance(result, Refusal) or not result.ops:
        return result
    other = within_budget(True)
    return other if isinstance(other, Refusal) else result.explained(after=NOALIAS_WOULD_HELP)


def why_forbidden(root: Operation, noalias: bool, is_reversed: Condition) -> Refusal | None:
    """Why the runs in `root` that a condition picks cannot trade places."""

    def attempt(conflicts: Conflicts) -> Refusal | None:
        touches = conflicts.touches(root)
        dependence = conflicts.first(touches, touches, is_reversed)
        return dependence and dependence.refusal

    return why_order_is_fixed([root]) or decide(noalias, attempt)
