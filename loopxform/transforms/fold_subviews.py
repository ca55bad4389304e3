"""Redirects loads and stores to the source of a subview. See `docs/passes/fold-subviews.md`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from xdsl.ir import Operation, OpResult, SSAValue

from ..analysis.memory.elements import elements_of, leaves_its_memref
from ..ir.affine_maps import ACCESSES, fits_a_map
from ..ir.builder import Emitter
from ..ir.expressions import IndexExpr
from ..ir.names import counted, op_name
from ..ir.refusal import Refusal
from ..ir.traversal import walk
from ..ir.views import source_of, source_subscripts
from ..models import Loop
from ..models.access import Access
from ..models.memory import is_plain_access
from ..models.ranges import Ranges
from ..models.registry import access_of, as_loop
from ..rewriting.subviews import redirect
from ..rewriting.transform import Request, Transform


@dataclass(frozen=True)
class Folded:
    access: Access
    source: SSAValue
    subscripts: Sequence[IndexExpr]


@dataclass(frozen=True)
class Plan:
    loop: Loop
    accesses: Sequence[Folded]


@dataclass(frozen=True, kw_only=True)
class FoldSubviews(Transform[Plan]):
    verb = "folded"

    def plan(self, loop: Loop, request: Request) -> Plan | Refusal:
        accesses = (access_of(op) for op in walk(loop.op) if is_plain_access(op))
        found = [_fold(x) for x in accesses if x and _is_subview(x.memref)]
        if folded := [x for x in found if isinstance(x, Folded)]:
            return Plan(loop, folded)
        refusals = (x for x in found if isinstance(x, Refusal))
        return next(refusals, Refusal("it has no load or store on a subview", is_obvious=True))

    def describe(self, plan: Plan) -> str:
        return f"folded subviews into {counted(len(plan.accesses), 'op')}"

    def rewrite(self, plan: Plan, edit: Emitter) -> Sequence[Operation]:
        for each in plan.accesses:
            redirect(edit, each.access.op, each.access.memref, each.source, each.subscripts)
        return [plan.loop.op]

    def settles(self, plan: Plan, made: Sequence[Operation]) -> Iterable[Operation]:
        return (op for op in walk(plan.loop.op) if op.regions)


def _uncast(memref: SSAValue) -> SSAValue:
    while isinstance(memref, OpResult) and op_name(memref.op) == "memref.cast":
        memref = memref.op.operands[0]
    return memref


def _is_subview(memref: SSAValue) -> bool:
    return isinstance(op := _uncast(memref).owner, Operation) and op_name(op) == "memref.subview"


def _fold(access: Access) -> Folded | Refusal:
    memref, subscripts = access.memref, list(map(IndexExpr.of, access.subscripts))
    while _is_subview(memref) and (found := source_subscripts(memref, subscripts)) is not None:
        memref, subscripts = source_of(memref) or memref, found
    is_too_long = isinstance(access.op, ACCESSES) and not all(map(fits_a_map, subscripts))
    if _uncast(memref) is _uncast(access.memref) or is_too_long:
        return Refusal("the subscripts in the source of the subview are not affine", (access.op,))
    whole = elements_of(access, known := Ranges(access.op))
    # Other passes assume that an access which is not through a view stays inside its row.
    if leaves_its_memref(whole.memref, whole.first, whole.last, known):
        return Refusal("an access runs past the end of a row of the source", (access.op,))
    return Folded(access, memref, subscripts)


def fold_subviews(loop: Loop | Operation) -> Loop:
    """Rewrite the loads and stores on subviews in a loop, so that they access the sources instead.

    A stencil that reads its halo through negative subscripts then stays within bounds:

        %v = subview %A[1] [8] [1]            becomes    %v = subview %A[1] [8] [1]
        for %i = 0 to 8 { load %v[%i - 1] }              for %i = 0 to 8 { load %A[%i] }

    Args:
        loop: The outermost loop to work on.

    Returns:
        The same loop.

    Raises:
        Refused: The loop has no load or store on a subview that can be folded.
        LoopIsGone: An earlier transform has replaced `loop`.
    """
    return as_loop(FoldSubviews()(loop)[0])
