"""The base class of the transforms whose refusals suggest another transform that helps."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import Any, ClassVar

from xdsl.ir import Operation

from ..ir.refusal import Refusal
from ..ir.traversal import ancestors, enclosing_symbol, walk
from ..rewriting.transform import PlanT, Refused, Request, Transform
from .privatize import Privatize

MOST_COPIED_OPS = 2000
"""In a larger function, no other transform is tried, as each try copies the function."""


@dataclass(frozen=True, kw_only=True)
class Reordering(Transform[PlanT]):
    """A transform with the option `noalias`, whose refusals suggest a remedy that works."""

    remedies: ClassVar[Mapping[str, Callable[..., Transform[Any]]]] = {"privatize": Privatize}
    """The transforms that may remove a dependence, by the names of their passes."""

    def plan_op(self, op: Operation, request: Request) -> PlanT | Refusal:
        plan = super().plan_op(op, request)
        if not isinstance(plan, Refusal) or plan.kind != "dependence" or not request.is_explained:
            return plan
        return replace(plan, reason=lambda: plan.reason + _advice(self, op, request))


def _advice(transform: Any, op: Operation, request: Request) -> str:
    """Apply each remedy to a copy of the loop, and name one after which `transform` accepts it."""
    quiet = Request(tag=request.tag, is_explained=False)
    assumptions = dict.fromkeys((transform.noalias, True)) if op.parent else ()
    for name, noalias in product(transform.remedies, assumptions):
        remedy = transform.remedies[name](noalias=noalias)
        if isinstance(remedy.plan_op(op, quiet), Refusal) or not (copy := copy_in_place(op)):
            continue
        with suppress(Refused):
            made = remedy(copy)[0]
            if not isinstance(replace(transform, noalias=noalias).plan_op(made, quiet), Refusal):
                both = "" if noalias == transform.noalias else ", with noalias=true for both passes"
                return f"; try {name} on this loop first{both}"
    return ""


def copy_in_place(op: Operation) -> Operation | None:
    """Return `op` in a copy of its module, or of its function if the module is too large."""
    for scope in (ancestors(op)[0][0], enclosing_symbol(op)):
        ops = list(islice(walk(scope), MOST_COPIED_OPS + 1))
        if len(ops) <= MOST_COPIED_OPS:
            return list(walk(scope.clone()))[ops.index(op)]
    return None
