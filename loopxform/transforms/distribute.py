"""Splits the body of a loop over several loops (fission). See `docs/passes/distribute.md`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint

from ..analysis.builder_choice import builder_for
from ..analysis.memory.aliasing import decide
from ..analysis.partition import Part, parts_of
from ..ir.builder import Emitter
from ..ir.editing import block_like
from ..ir.refusal import Refusal
from ..lowering.edit import why_results_must_stay
from ..models import Loop, LoopBuilder
from ..models.registry import as_loop
from ..rewriting.building import close_loop, derived_name
from ..rewriting.transform import Request
from .reordering import Reordering


@dataclass(frozen=True)
class Plan:
    loop: Loop
    builder: LoopBuilder
    parts: Sequence[Part]


@dataclass(frozen=True, kw_only=True)
class Distribute(Reordering[Plan]):
    verb = "distributed"
    skips_fallbacks = True

    noalias: bool = False
    """Assume that memref arguments do not overlap."""

    def plan(self, loop: Loop, request: Request) -> Plan | Refusal:
        if loop.is_parallel and loop.op.results:
            return Refusal("it is a parallel loop with reductions")
        if isinstance(builder := builder_for(loop, loop.ranges), Refusal):
            return builder
        if refusal := why_results_must_stay(loop.op):
            return refusal
        parts = decide(loop.op, self.noalias, lambda aliasing: parts_of(loop, aliasing))
        return parts if isinstance(parts, Refusal) else Plan(loop, builder, parts)

    def describe(self, plan: Plan) -> str:
        return f"distributed into {len(plan.parts)} loops"

    def rewrite(self, plan: Plan, edit: Emitter) -> Sequence[Operation]:
        loop, made, results = plan.loop, list[Operation](), dict[SSAValue, SSAValue]()
        for number, part in enumerate(plan.parts, 1):
            arguments = [*loop.induction_variables, *(slot.iter_arg for slot in part.slots)]
            body = block_like(arguments)
            for index in body.args[: len(loop.ranges)] if number < len(plan.parts) else ():
                index.name_hint = derived_name(index, f"part{number}")
            values = dict[SSAValue, SSAValue](zip(arguments, body.args, strict=True))
            for op in part.ops:
                edit.at(InsertPoint.at_end(body)).copy(op, values)
            inits = [slot.init for slot in part.slots]
            yielded = [values.get(slot.yielded, slot.yielded) for slot in part.slots]
            made.append(close_loop(edit, plan.builder, loop, loop.ranges, inits, body, yielded))
            results.update(zip((x.result for x in part.slots), made[-1].results, strict=True))
        edit.replace(loop.op, [results[result] for result in loop.op.results])
        return made

    def settles(self, plan: Plan, made: Sequence[Operation]) -> Iterable[Operation]:
        # Let the pass try the new loops again: they may split further once their inner loops have.
        return ()


def distribute(loop: Loop | Operation, *, noalias: bool = False) -> list[Loop]:
    """Split a loop into as many consecutive loops as its dependences allow.

    Each new loop has the range of the old one, and a part of its body:

        for %i = 0 to %n { a(%i); b(%i) }    becomes    for %i_part1 = 0 to %n { a(%i_part1) }
                                                        for %i = 0 to %n { b(%i) }

    Args:
        loop: The loop to split. The loops inside it are not split.
        noalias: Assume that memref arguments do not overlap.

    Returns:
        The new loops, in the order in which they run.

    Raises:
        Refused: All statements have to stay in one loop, or there is another obstacle.
        LoopIsGone: An earlier transform has replaced `loop`.
    """
    return list(map(as_loop, Distribute(noalias=noalias)(loop)))
