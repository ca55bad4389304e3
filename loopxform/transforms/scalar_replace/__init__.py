"""Keeps cells of memory in values. See `docs/passes/scalar-replace.md`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from xdsl.ir import Operation

from ...analysis.memory.aliasing import Aliasing, decide
from ...ir.builder import Emitter
from ...ir.refusal import Refusal
from ...models import Loop, loop_of
from ...models.registry import as_loop_or_op, is_loop
from ...rewriting.transform import Request, Transform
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
        return decide(self.noalias, lambda aliasing: _first_plan(op, aliasing))

    def describe(self, plan: Plan) -> str:
        return str(plan)

    def rewrite(self, plan: Plan, edit: Emitter) -> Sequence[Operation]:
        return [plan.apply(edit)]


def _first_plan(op: Operation, aliasing: Aliasing) -> Plan | Refusal:
    if forwarding := Forwarding(op, aliasing):
        return forwarding
    loop = loop_of(op)
    promotion = Promotion(loop, aliasing) if loop and not loop.is_parallel else None
    if promotion:
        return promotion
    obstacles = [*forwarding.obstacles, *(() if promotion is None else promotion.obstacles)]
    return [*obstacles, Refusal("no cell in it can be kept in a value", is_obvious=True)][0]


def scalar_replace(loop: Loop | Operation, *, noalias: bool = False) -> Loop | Operation:
    """Work on `loop` and the loops in it. Returns it, as an op if it is not counted."""
    return as_loop_or_op(ReplaceScalars(noalias=noalias)(loop)[0])
