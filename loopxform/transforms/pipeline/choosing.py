"""Chooses the default stages, and has the dependence analysis judge any stages."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Operation, SSAValue

from ...analysis.dependence import why_order_is_fixed
from ...analysis.dependence.conflicts import Conflicts
from ...analysis.dependence.schedules import Level, Schedule
from ...analysis.dependence.statements import Statement
from ...analysis.memory.aliasing import Aliasing
from ...analysis.memory.effects import Effect, effects_of
from ...ir.expressions import IndexExpr
from ...ir.names import name_of, op_name
from ...ir.refusal import Refusal
from ...ir.traversal import walk
from ...ir.views import views_down_to
from ...models import Slot
from ...models.registry import is_loop
from .body import Body, Node

MOST_ROUNDS = 8
"""Holding one op back may hold back others. This limits how often the stages are judged anew."""
_NEEDS = "a load or copy needs the result of"
_TENSOR_READS = ("tensor.extract", "tensor.extract_slice", "vector.transfer_read")


class Choice(NamedTuple):
    stages: Mapping[Node, int]
    early: Sequence[Operation] = ()
    """The loads and copies-in that the default schedule runs in the first stage."""
    held: Sequence[Refusal] = ()
    """For each of those that it keeps in the last stage, the reason."""


def why_no_op_can_move(body: Body) -> Refusal | None:
    for effect in (x for x in effects_of(body.loop.op) if x.may_synchronize):
        reason = f"{op_name(effect.op)} may synchronize with another thread"
        return Refusal(reason, (effect.op,), kind="side-effect")
    # If an op ends the program, an early load or division of the next iteration must not have run.
    return why_order_is_fixed([body.loop.op])


def judge(body: Body, stages: Mapping[Node, int], aliasing: Aliasing) -> Choice | Refusal:
    """Accept stages that were assigned by hand, or return what they would break."""
    last = max(stages.values())
    if op := next((x for x in body.ops if stages[x] < last and _may_give_stack_memory(x)), None):
        reason = "allocates on the stack for one iteration only, so it must be in the last stage"
        return Refusal(f"{op_name(op)} {reason}", (op,), kind="undefined")
    conflicts = Conflicts([body.loop.op], aliasing)
    return conflicts.why_illegal(_schedule(body, stages)) or Choice(stages)


def choose(
    body: Body, wanted: Sequence[Operation], last: int, aliasing: Aliasing
) -> Choice | Refusal:
    """Put as many of `wanted` in the first stage as is legal, along with what they need."""
    conflicts, late = Conflicts([body.loop.op], aliasing), dict(_always_late(body, wanted))
    for _ in range(MOST_ROUNDS):
        causes = body.dependents(late)
        early = [op for op in wanted if op not in causes]
        held = [late[causes[op]] for op in wanted if op in causes]
        if not early:
            return held[0].explained("nothing can run early: ")
        stages = body.stages_from(dict.fromkeys(early, 0), last)
        assert not isinstance(stages, Refusal)
        if not (found := list(conflicts.reversed_by(_schedule(body, stages)))):
            return Choice(stages, early, held)
        for conflict in found:
            late.setdefault(body.node_of[conflict.sink.effect.op], conflict.refusal)
    return Refusal(f"more than {MOST_ROUNDS} loads or copies depend on each other", kind="limit")


def _schedule(body: Body, stages: Mapping[Node, int]) -> Schedule:
    index, step = body.loop.induction_variable, body.loop.ranges[0].constant_step

    def levels(statement: Statement) -> list[Level]:
        stage = stages[body.node_of[statement.effect.op]]
        # With a run-time step, assume that a stage runs ahead by any number of iterations.
        return [Level(IndexExpr.of(index) + stage * step), Level(stage)] if step else [Level(stage)]

    return levels


def _always_late(body: Body, wanted: Sequence[Operation]) -> Iterator[tuple[Node, Refusal]]:
    """Yield the nodes that do not go early just because a load needs them."""
    are_wanted = set(wanted)
    for node in body.inputs:
        if isinstance(node, Slot):
            if isinstance(node.init.type, TensorType) and node.yielded is not node.iter_arg:
                reason = f"the previous iteration updates the tensor {name_of(node.iter_arg)}"
                yield node, Refusal(reason, kind="carried-value")
        elif _may_give_stack_memory(node):
            reason = f"{_NEEDS} {op_name(node)}, which lasts for only one iteration"
            yield node, Refusal(reason, (node,))
        elif node.results and node not in are_wanted and any(x.is_write for x in effects_of(node)):
            reason = f"{_NEEDS} {op_name(node)}, which writes to memory"
            yield node, Refusal(reason, (node,))


def _may_give_stack_memory(op: Operation) -> bool:
    return bool(op.results) and any(op_name(x).endswith(".alloca") for x in walk(op))


def loads_and_copies(body: Body) -> tuple[list[Operation], bool]:
    """Return the loads and the copies-in of the body, and whether there is a copy-in.

    A *copy-in* copies to a buffer that a later op of the body reads. That op is the work which the
    copy is for, so it is not returned even if it is a load.
    """
    effects = {op: list(effects_of(op)) for op in body.ops}
    last_reads = {x: k for k, op in enumerate(body.ops) for x in _buffers(effects[op], False)}
    found, filled = list[Operation](), set[SSAValue]()
    for position, op in enumerate(body.ops):
        reads, writes = _buffers(effects[op], False), _buffers(effects[op], True)
        if not filled.isdisjoint(reads - writes):
            continue
        if not writes and not any(map(is_loop, walk(op))):
            found += [op] if (reads and op.results) or op_name(op) in _TENSOR_READS else []
        elif any(last_reads.get(x, -1) > position for x in writes) and _only_copies(effects[op]):
            found.append(op)
            filled |= writes
    return found, bool(filled)


def _buffers(effects: Sequence[Effect], are_written: bool) -> set[SSAValue]:
    return {views_down_to(x.memref)[0] for x in effects if x.memref and x.is_write == are_written}


def _only_copies(effects: Sequence[Effect]) -> bool:
    """Return whether the writes move data unchanged, from other buffers than they write."""
    loaded = {x.op.results[0] for x in effects if x.access and not x.is_write}
    readers = {x.op for x in effects if not x.is_write}

    def copies(write: Effect) -> bool:
        if write.access:
            return write.access.stored in loaded
        # A wait counts as making its transfer, but the point of a pipeline is to wait late.
        name = op_name(write.op)
        return write.op in readers and name != "func.call" and not name.endswith("wait")

    if len(readers) == 1 and op_name(effects[0].op) == "linalg.copy":
        return True
    is_one_way = _buffers(effects, False).isdisjoint(_buffers(effects, True))
    return is_one_way and all(copies(x) for x in effects if x.is_write)
