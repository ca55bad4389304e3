"""Turns an `scf.forall` into an `scf.parallel`. See `docs/passes/forall-to-parallel.md`."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.ir import Operation
from xdsl.rewriter import InsertPoint

from ..ir.builder import Emitter
from ..ir.editing import block_like, inherit_attributes
from ..ir.forall import is_mapped
from ..ir.refusal import Refusal
from ..models import Loop
from ..models.parallel import build_scf_parallel
from ..models.registry import as_loop
from ..rewriting.building import attributes_of, move_body
from ..rewriting.transform import Request, Transform


@dataclass(frozen=True, kw_only=True)
class ForallToParallel(Transform[Loop]):
    verb = "converted"

    def plan(self, loop: Loop, request: Request) -> Loop | Refusal:
        return loop

    def plan_op(self, op: Operation, request: Request) -> Loop | Refusal:
        if op.name != "scf.forall":
            return Refusal("it is not an scf.forall", is_obvious=True)
        return super().plan_op(op, request)

    def rewrite(self, plan: Loop, edit: Emitter) -> Sequence[Operation]:
        bounds = [[edit.value(x) for x in (y.lower, y.upper, y.step)] for y in plan.ranges]
        body = block_like(plan.induction_variables)
        move_body(edit.at(InsertPoint.at_end(body)), plan, body.args)
        new = build_scf_parallel(edit, bounds, body, ())
        inherit_attributes(new, attributes_of(plan))
        if is_mapped(plan.op):
            new.attributes["mapping"] = plan.op.properties["mapping"]
        edit.replace(plan.op, ())
        return [new]


def forall_to_parallel(loop: Loop | Operation) -> Loop:
    """Turn an `scf.forall` that has no shared outputs into an `scf.parallel`.

        forall (%i, %j) in (%n, 4) {...}   ->   parallel (%i, %j) = (0, 0) to (%n, 4) {...}

    Args:
        loop: An `scf.forall`.

    Returns:
        The `scf.parallel`, which has the attributes and the `mapping` of the old loop.

    Raises:
        Refused: `loop` is not an `scf.forall`, has shared outputs, or has no dimensions.
        LoopIsGone: An earlier transform has replaced `loop`.
    """
    return as_loop(ForallToParallel()(loop)[0])
