"""Tracks which handles are still valid.

As in MLIR, an op that consumes a handle invalidates every handle to the same ops, or to ops inside
them.
"""

from collections.abc import Generator, Sequence
from contextlib import contextmanager

from xdsl.dialects.builtin import UnregisteredOp
from xdsl.dialects.transform import AnyParamType, GetParentOp, OperationType, ParamType
from xdsl.ir import Block, Operation, OpResult, SSAValue

from loopxform.ir.names import name_of, op_name
from loopxform.models import Loop
from loopxform.models.registry import as_loop_or_op
from loopxform.rewriting.naming import OpNamer
from loopxform.rewriting.tracking import current_op
from loopxform.transforms import LoopIsGone

from .errors import StepError, place_of
from .invocation import Payload

_Witness = UnregisteredOp.with_name("loopxform.witness")


def is_parameter(handle: SSAValue) -> bool:
    return isinstance(handle.type, ParamType | AnyParamType)


def latest(target: Loop | Operation) -> Operation:
    """Return the op that now represents `target`, which a rewrite may have lowered to scf."""
    try:
        return current_op(target)
    except LoopIsGone:
        return target.op if isinstance(target, Loop) else target


class Handles:
    def __init__(self, root: Operation) -> None:
        self._root = root
        self._live: dict[SSAValue, list[Loop | Operation]] = {}
        self._ended: dict[SSAValue, str] = {}
        """The invalidated handles, each with the reason."""

    def bind(self, handle: SSAValue, payload: Payload) -> None:
        if isinstance(type := handle.type, OperationType):
            for op in payload:
                if op_name(op) != type.operation.data:
                    raise StepError(f"a handle of type {type} cannot point to {op_name(op)}")
        self._live[handle] = [as_loop_or_op(op) if self._holds(op) else op for op in payload]
        self._ended.pop(handle, None)

    def payload(self, handle: SSAValue) -> Payload:
        name = name_of(handle, "its handle")
        if handle in self._ended:
            raise StepError(f"{name} {self._ended[handle]}")
        if handle not in self._live:
            raise StepError(f"{name} is not defined before this use")
        payload = list(map(latest, self._live[handle]))
        for op in payload:
            if not self._holds(op) and not is_parameter(handle):
                reason = f"points to {op_name(op)}, which an earlier step replaced; match it again"
                raise StepError(f"{name} {reason}")
        return payload

    def consume(self, consumer: Operation) -> None:
        """Invalidate the operands of `consumer`.

        Call this before the rewrite, while the ops are still nested as they were.
        """
        targets = [op for handle in consumer.operands for op in self.payload(handle)]
        is_from_parents = any(isinstance(x.owner, GetParentOp) for x in consumer.operands)
        advice = "; try {deduplicate} on get_parent_op" if is_from_parents else ""
        _require_inner_ops_first(targets, advice)
        self.end(consumer.operands, consumer)

    def end(self, consumed: Sequence[SSAValue], consumer: Operation) -> None:
        """Invalidate `consumed`, and every handle to the same ops or to ops inside them."""
        targets = [op for handle in consumed for op in self.payload(handle)]
        inside = {op for target in targets for op in target.walk()}
        by = f"consumed by {op_name(consumer)} at {place_of(consumer)}"
        for handle, held in list(self._live.items()):
            ended = inside.intersection(map(latest, held))
            if handle in consumed:
                self._ended[handle] = f"was {by}"
            elif not ended.isdisjoint(targets):
                self._ended[handle] = f"points to an op that was {by}"
            elif ended:
                self._ended[handle] = f"points to an op inside one that was {by}"
            else:
                continue
            del self._live[handle]

    @contextmanager
    def dropping_erased_ops(self) -> Generator[None]:
        """Remove the ops that are erased in this context from their handles, which stay valid."""
        # Keep an op that was erased earlier, so that using its handle is still an error.
        stale = {op for op in self._ops() if not self._holds(op)}
        yield
        erased = {op for op in self._ops() - stale if not self._holds(op)}
        for held in self._live.values():
            held[:] = [each for each in held if latest(each) not in erased]

    @contextmanager
    def following_replacements(self) -> Generator[None]:
        """Update the handles of an op that is replaced, in this context, by an op of the same name.

        xDSL's CSE does not report replacements. So each op's result is used by a *witness* op
        outside the IR, whose operand then shows the replacement.
        """
        used = (
            op for op in self._ops() if self._holds(op) and any(x.first_use for x in op.results)
        )
        witnesses = {op: _Witness.create(operands=op.results[:1]) for op in used}
        # The greedy driver visits the users of a replaced op, and needs them to be in a block.
        block = Block(witnesses.values())
        replacements: dict[Operation, Operation] = {}
        try:
            yield
        finally:
            for old, witness in witnesses.items():
                new = witness.operands[0]
                if (
                    isinstance(new, OpResult)
                    and new.op is not old
                    and op_name(new.op) == op_name(old)
                ):
                    replacements[old] = new.op
                block.erase_op(witness)
        for held in self._live.values():
            held[:] = [replacements.get(latest(each), each) for each in held]

    def _ops(self) -> set[Operation]:
        return {latest(each) for held in self._live.values() for each in held}

    def _holds(self, op: Operation) -> bool:
        return self._root.is_ancestor(op)


def _require_inner_ops_first(targets: Sequence[Operation], advice: str) -> None:
    """Fail if transforming the targets in order would destroy one before its turn."""
    earlier: set[Operation] = set()
    for op in targets:
        if op in earlier:
            raise StepError(f"it would consume {OpNamer()(op)} twice{advice}")
        parent = op.parent_op()
        while parent is not None and parent not in earlier:
            parent = parent.parent_op()
        if parent is not None:
            raise StepError(f"it would consume {OpNamer()(op)} after an op that contains it")
        earlier.add(op)
