"""Makes a parallel loop sequential. See `docs/passes/parallel-to-for.md`."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint

from ..ir.builder import Emitter
from ..ir.editing import block_like, inherit_attributes
from ..ir.refusal import Refusal
from ..ir.traversal import body_ops
from ..lowering.edit import why_results_must_stay
from ..lowering.sequential import Sequential, sequential_form
from ..models import Loop
from ..models.registry import as_loop
from ..rewriting.building import attributes_of, move_body
from ..rewriting.transform import Request, Transform


@dataclass(frozen=True, kw_only=True)
class ParallelToFor(Transform[Sequential]):
    verb = "made sequential"

    def plan(self, loop: Loop, request: Request) -> Sequential | Refusal:
        if not loop.is_parallel:
            return Refusal("it is already sequential", is_obvious=True)
        return why_results_must_stay(loop.op) or sequential_form(loop)

    def rewrite(self, plan: Sequential, edit: Emitter) -> Sequence[Operation]:
        inits, combiners = plan.reductions(edit)
        made = _nest(edit, plan, combiners, [], inits)
        inherit_attributes(made[0], attributes_of(plan.loop))
        edit.replace(plan.loop.op, made[0].results)
        return made


def _nest(
    edit: Emitter,
    plan: Sequential,
    combiners: Sequence[Block],
    indices: Sequence[SSAValue],
    inits: Sequence[SSAValue],
) -> list[Operation]:
    """Build the loops for the dimensions that have no entry in `indices`, outermost first."""
    loop, dimension = plan.loop, len(indices)
    body = block_like([loop.induction_variables[dimension], *inits])
    inside, (index, *partials) = edit.at(InsertPoint.at_end(body)), body.args
    for partial in partials:
        partial.name_hint = None
    if dimension + 1 < len(loop.ranges):
        inner = _nest(inside, plan, combiners, [*indices, index], partials)
        yielded: Sequence[SSAValue] = inner[0].results
    else:
        values = move_body(inside, loop, [*indices, index])
        steps = zip(combiners, partials, values, strict=True)
        inner, yielded = [], [_combine(inside, *step) for step in steps]
    return [plan.builder.build(edit, loop, [loop.ranges[dimension]], inits, body, yielded), *inner]


def _combine(edit: Emitter, combiner: Block, partial: SSAValue, value: SSAValue) -> SSAValue:
    copies: dict[SSAValue, SSAValue] = dict(zip(combiner.args, (partial, value), strict=True))
    for op in body_ops(combiner):
        edit.copy(op, copies)
    assert combiner.last_op is not None
    (result,) = combiner.last_op.operands
    return copies.get(result, result)


def parallel_to_for(loop: Loop | Operation) -> list[Loop]:
    """Turn a parallel loop into a nest of sequential loops, with an iter_arg for each reduction.

        parallel (%i, %j) init (%zero) {          for %i iter_args(%a = %zero) {
          reduce %x by addi                ->       %r = for %j iter_args(%b = %a) { %b + %x }
        }                                           yield %r
                                                  }

    Args:
        loop: An `scf.parallel`, an `affine.parallel`, or an `scf.forall` without shared outputs.

    Returns:
        One loop for each dimension, outermost first.

    Raises:
        Refused: `loop` is not such a loop, or has a reduction that arith ops cannot express.
        LoopIsGone: An earlier transform has replaced `loop`.
    """
    return list(map(as_loop, ParallelToFor()(loop)))
