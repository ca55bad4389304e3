"""Keeps cells of memory in values. See `docs/scalar-replace.md`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from xdsl.ir import Operation

from ...analysis.aliasing import Aliasing, chief_obstacle
from ...analysis.refusals import Refusal
from ...ir.builder import Emitter
from ...models import Loop, loop_of
from ...models.registry import is_loop
from ..transform import Request, Transform, as_loop_or_op
from .forwarding import Forwarding
from .promotion import Promotion

Plan: TypeAlias = Forwarding | Promotion


@dataclass(frozen=True, kw_only=True)
class ReplaceScalars(Transform[Plan]):
    verb = "replaced"
    repeats = True

    noalias: bool = False
    """Take memref arguments not to overlap."""

    def takes(self, op: Operation) -> bool:
        return is_loop(op) or op.get_attr_or_prop("function_type") is not None

    def plan(self, loop: Loop, request: Request) -> Plan | Refusal:
        return self.plan_op(loop.op, request)

    def plan_op(self, op: Operation, request: Request) -> Plan | Refusal:
        obstacles: dict[Operation, Refusal] = {}
        for plan in _plans(op, self.noalias):
            if plan:
                return plan
            obstacles |= plan.obstacles
        obstacle = chief_obstacle(
            obstacles, lambda: {x for plan in _plans(op, noalias=True) for x in plan.obstacles}
        )
        return obstacle or Refusal("no cell in it can be kept in a value", is_obvious=True)

    def describe(self, plan: Plan) -> str:
        return str(plan)

    def rewrite(self, plan: Plan, edit: Emitter) -> Sequence[Operation]:
        return [plan.apply(edit)]


def _plans(op: Operation, noalias: bool) -> Iterator[Plan]:
    aliasing = Aliasing(noalias)
    yield Forwarding(op, aliasing)
    if (loop := loop_of(op)) and not loop.is_parallel:
        yield Promotion(loop, aliasing)


def scalar_replace(loop: Loop | Operation, *, noalias: bool = False) -> Loop | Operation:
    """Work on `loop` and the loops in it. Returns it, as an op if it is not counted."""
    return as_loop_or_op(ReplaceScalars(noalias=noalias)(loop)[0])
