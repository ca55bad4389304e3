"""The script ops that give a loop other buffers."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ArrayAttr, StringAttr
from xdsl.ir import Operation, SSAValue

from loopxform import transforms
from loopxform.analysis.memory.effects import ALLOCATIONS
from loopxform.analysis.scratch import effects_on
from loopxform.ir.names import name_of, op_name
from loopxform.models import Loop
from loopxform.models.registry import as_loop, loops_around
from loopxform.transforms import Refused
from loopxform.transforms.multi_buffer import MultiBuffer

from .errors import SilenceableStepError
from .invocation import Action, Invocation, Payload
from .loops import _on_each, _spread  # pyright: ignore[reportPrivateUsage]


@dataclass(frozen=True, kw_only=True)
class _MultiBufferOne(MultiBuffer):
    buffer: SSAValue

    def admits_buffer(self, buffer: SSAValue) -> bool:
        return buffer is self.buffer


def _integer_or(step: Invocation, name: str, default: int) -> int:
    return default if step.op.get_attr_or_prop(name) is None else step.integer(name)


def _generate_copies(step: Invocation, op: Operation) -> Sequence[Sequence[Loop | Operation]]:
    names = step.optional("buffers", ArrayAttr[StringAttr], "a list of names")
    has_capacity = step.op.get_attr_or_prop("max_bytes") is not None
    loop = transforms.generate_copies(
        op,
        memory_space=step.op.get_attr_or_prop("memory_space"),
        max_bytes=step.integer("max_bytes") if has_capacity else None,
        multi_buffer_factor=_integer_or(step, "multi_buffer_factor", 1),
        buffers=None if names is None else [name.data for name in names],
        noalias=step.settings.noalias,
    )
    return _spread(step, [loop])


def _multi_buffer(step: Invocation, op: Operation) -> Sequence[Sequence[Loop | Operation]]:
    return _spread(step, [transforms.multi_buffer(op, factor=_integer_or(step, "factor", 2))])


def _multibuffer_allocations(step: Invocation) -> Sequence[Payload]:
    factor, made = step.integer("factor"), list[Operation]()
    for op in step.operands[0]:
        if op_name(op) not in ALLOCATIONS:
            raise SilenceableStepError(f"it needs allocations, but got {op_name(op)}")
        transform = _MultiBufferOne(factor=factor, buffer=op.results[0])
        users = [x.op for x in effects_on(op.results[0]) if op_name(x.op) != "memref.dealloc"]
        around = [[x.op for x in loops_around(user)] for user in users]
        # As in MLIR, an allocation that no loop uses is skipped.
        if any(around):
            loops = [x for x in around[0] if all(x in each for each in around)]
            made.append(op if factor == 1 else _in_innermost(transform, loops))
    return [made]


def _in_innermost(transform: _MultiBufferOne, loops: Sequence[Operation]) -> Operation:
    """Transform the innermost of `loops` that allows it, and return the new allocation."""
    reasons: list[str] = []
    for loop in reversed(loops):
        try:
            body = as_loop(transform(loop)[0]).body
        except Refused as refusal:
            reasons.append(refusal.reason)
            continue
        copies = next(x for x in body.ops if op_name(x) == "memref.subview").operands[0].owner
        assert isinstance(copies, Operation)
        return copies
    reason = reasons[0] if reasons else "no loop contains all its accesses"
    raise SilenceableStepError(f"{name_of(transform.buffer, 'an unnamed buffer')}: {reason}")


ACTIONS = {
    "transform.loop.generate_copies": _on_each(
        _generate_copies,
        results=None,
        options=["memory_space", "max_bytes", "multi_buffer_factor", "buffers"],
    ),
    "transform.loop.multi_buffer": _on_each(_multi_buffer, results=None, options=["factor"]),
    "transform.memref.multibuffer": Action(
        _multibuffer_allocations, results=1, consumes=True, options=["factor", "skip_analysis"]
    ),
}
