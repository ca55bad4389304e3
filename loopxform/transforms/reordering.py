"""The base class of the transforms that a scratch buffer can block, and `privatize` can unblock."""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from xdsl.ir import Operation

from ..ir.refusal import Refusal
from ..ir.traversal import ancestors, enclosing_symbol, walk
from ..rewriting.transform import PlanT, Refused, Request, Transform
from .privatize import Privatize

MOST_COPIED_OPS = 2000
"""In a larger function, `privatize` is not tried, as each try copies the function."""


@dataclass(frozen=True, kw_only=True)
class Reordering(Transform[PlanT]):
    """A transform with the option `noalias`, whose refusals suggest `privatize` if that helps."""

    def plan_op(self, op: Operation, request: Request) -> PlanT | Refusal:
        plan = super().plan_op(op, request)
        if not isinstance(plan, Refusal) or plan.kind != "dependence" or not request.is_explained:
            return plan
        return replace(plan, reason=lambda: plan.reason + _advice(self, op, request))


def _advice(transform: Any, op: Operation, request: Request) -> str:
    """Privatize a copy of the loop, and say so if `transform` then accepts it."""
    quiet = Request(tag=request.tag, is_explained=False)
    for noalias in dict.fromkeys((transform.noalias, True)) if op.parent else ():
        privatize = Privatize(noalias=noalias)
        if isinstance(privatize.plan_op(op, quiet), Refusal) or not (copy := _copy_in_place(op)):
            continue
        with suppress(Refused):
            (made,) = privatize(copy)
            if not isinstance(replace(transform, noalias=noalias).plan_op(made, quiet), Refusal):
                both = "" if noalias == transform.noalias else ", with noalias=true for both passes"
                return f"; try privatize on this loop first{both}"
    return ""


def _copy_in_place(op: Operation) -> Operation | None:
    """Return `op` in a copy of its module, or of its function if the module is too large."""
    for scope in (ancestors(op)[0][0], enclosing_symbol(op)):
        ops = list(islice(walk(scope), MOST_COPIED_OPS + 1))
        if len(ops) <= MOST_COPIED_OPS:
            return list(walk(scope.clone()))[ops.index(op)]
    return None
