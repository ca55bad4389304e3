"""Replaces loads and stores by SSA values. See `docs/passes/scalar-replace.md`."""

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
    skips_fallbacks = True
    repeats = True

    noalias: bool = False
    """Assume that memref arguments do not overlap."""

    def takes(self, op: Operation) -> bool:
        return is_loop(op) or op.get_attr_or_prop("function_type") is not None

    def plan(self, loop: Loop, request: Request) -> Plan | Refusal:
        return self.plan_op(loop.op, request)

    def plan_op(self, op: Operation, request: Request) -> Plan | Refusal:
        return decide(op, self.noalias, lambda aliasing: _first_plan(op, aliasing))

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
    return [*obstacles, Refusal("it has no load or store to replace", is_obvious=True)][0]


def scalar_replace(loop: Loop | Operation, *, noalias: bool = False) -> Loop | Operation:
    """Keep memref elements in SSA values, in a loop and its inner loops.

    An element that every iteration loads and then stores becomes an iter_arg. Stored values are
    also forwarded to later loads, and stores that are overwritten unread are erased:

        for %k = 0 to 8 {            becomes    %sum = for %k = 0 to 8 iter_args(%s = %C[%i]) {
          %C[%i] = %C[%i] + f(%k)                 yield %s + f(%k)
        }                                       }
                                                %C[%i] = %sum

    Args:
        loop: The outermost loop to work on.
        noalias: Assume that memref arguments do not overlap.

    Returns:
        The loop, as a `Loop` if it is counted and otherwise as an op.

    Raises:
        Refused: No load or store can be replaced.
        LoopIsGone: An earlier transform has replaced `loop`.
    """
    return as_loop_or_op(ReplaceScalars(noalias=noalias)(loop)[0])
