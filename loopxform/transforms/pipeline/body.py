"""The flow of values through a loop body, and what it asks of the stages.

A *node* is an op directly in the body, or a loop-carried value. A loop-carried value needs what is
yielded for it, as an op needs its operands. No node may be in an earlier stage than one it needs.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from xdsl.ir import Operation, SSAValue

from ...analysis.memory.effects import own_effects
from ...ir.effects import is_effect_free
from ...ir.integers import is_integer
from ...ir.names import name_of, op_name
from ...ir.refusal import Refusal
from ...ir.traversal import body_ops, walk
from ...ir.views import VIEWS, is_memref
from ...models import Loop, Slot

Node: TypeAlias = Operation | Slot


class Body:
    def __init__(self, loop: Loop) -> None:
        self.loop, self.ops = loop, body_ops(loop.body)
        self.node_of = {nested: op for op in self.ops for nested in walk(op)}
        self.makers: dict[SSAValue, Node] = {x: op for op in self.ops for x in op.results}
        self.makers.update((slot.iter_arg, slot) for slot in loop.slots)
        used: dict[Node, list[SSAValue]] = {
            op: [x for nested in walk(op) for x in nested.operands] for op in self.ops
        }
        used.update((slot, [slot.yielded]) for slot in loop.slots)
        self.inputs = {node: [x for x in xs if x in self.makers] for node, xs in used.items()}
        """For each node, the values of other nodes that it needs."""
        self.users: dict[Node, list[Node]] = {node: [] for node in used}
        for node, values in self.inputs.items():
            for value in values:
                self.users[self.makers[value]].append(node)

    def dependents(self, nodes: Iterable[Node]) -> dict[Node, Node]:
        """Return `nodes` and all that need them, each with the one of `nodes` that it needs."""
        found = {node: node for node in nodes}
        pending = list(found)
        while pending:
            for user in self.users[node := pending.pop()]:
                if user not in found:
                    found[user] = found[node]
                    pending.append(user)
        return found

    def stages_from(self, given: Mapping[Operation, int], last: int) -> dict[Node, int] | Refusal:
        """Give each other node the earliest stage that needs it, or else the `last` one."""
        stages: dict[Node, int] = {**given}
        for op in sorted(given, key=given.__getitem__):
            pending: list[Node] = [op]
            while pending:
                for value in self.inputs[pending.pop()]:
                    if (maker := self.makers[value]) not in stages:
                        stages[maker] = given[op]
                        pending.append(maker)
                    elif stages[maker] > given[op]:
                        assert isinstance(maker, Operation)
                        ours = f"{op_name(op)} in stage {given[op]} needs {name_of(value)}"
                        theirs = f"{op_name(maker)} computes only in stage {stages[maker]}"
                        return Refusal(f"{ours}, which {theirs}", (op, maker), kind="carried-value")
        return {node: stages.get(node, last) for node in self.inputs}


@dataclass(frozen=True)
class Stage:
    ops: list[Operation]
    slots: list[Slot]
    """The loop-carried values that this stage passes from one iteration to the next."""
    received: list[SSAValue]
    """The values of the same iteration that it gets from the stage before it."""


def lay_out(body: Body, stages: Mapping[Node, int], once: Iterable[Operation]) -> Sequence[Stage]:
    """Return what each stage runs and receives. The ops in `once` run in no stage but their own.

    Indices and views that follow from the induction variable are computed again by each stage that
    needs them. In an iter_arg, no analysis could read them, and no affine op could use them.
    """
    others = (x for x in body.inputs if isinstance(x, Slot) or not _is_addressing(x))
    unique = body.dependents([*once, *others])
    places = {node: {stage} for node, stage in stages.items()}
    for op in reversed([op for op in body.ops if op not in unique]):
        places[op].update(*(places[user] for user in body.users[op]))
    laid_out = [Stage([], [], []) for _ in range(max(stages.values()) + 1)]
    last_uses: dict[SSAValue, int] = {}
    for node, values in body.inputs.items():
        for place in places[node]:
            stage = laid_out[place]
            stage.slots.append(node) if isinstance(node, Slot) else stage.ops.append(node)
        for value in (x for x in values if body.makers[x] in unique):
            last_uses[value] = max(last_uses.get(value, 0), stages[node])
    for value, maker in body.makers.items():
        for stage in laid_out[stages[maker] + 1 : last_uses.get(value, 0) + 1]:
            stage.received.append(value)
    return laid_out


def _is_addressing(op: Operation) -> bool:
    """A pure op of another dialect may give a different result each time, as `llvm.freeze` does."""
    if op.regions or not op_name(op).startswith(("affine.", "arith.", "index.", "memref.")):
        return False
    is_cheap = not op.operands or all(is_integer(x) or is_memref(x) for x in op.results)
    return op_name(op) in VIEWS or (is_cheap and is_effect_free(op) and not own_effects(op))
