"""Makes an `scf.parallel` of an `scf.forall`. See `docs/passes/parallel-to-for.md`."""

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
    """Make an `scf.parallel` of an `scf.forall` that has no shared outputs."""
    return as_loop(ForallToParallel()(loop)[0])
