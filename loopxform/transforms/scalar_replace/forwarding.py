"""Replaces a load by the value that its element holds, and erases stores that nothing reads.

store %x, %A[%i]; %y = load %A[%i]; store f(%y), %A[%i]    becomes    store f(%x), %A[%i]
"""

from dataclasses import dataclass, replace

from xdsl.ir import Block, Operation, SSAValue

from ...analysis.memory.aliasing import Aliasing
from ...analysis.memory.effects import Effect, may_not_return
from ...analysis.memory.elements import Elements
from ...ir.builder import Emitter
from ...ir.names import counted
from ...ir.refusal import Refusal
from ...models.branches import Test

_MOST_KNOWN = 64
"""Only this many elements are remembered, the newest, so that a long block takes linear time."""


@dataclass
class _Content:
    effect: Effect
    value: SSAValue
    is_unread: bool
    """Whether the value comes from a store in this block that nothing can have read yet."""
    clobbered_by: Effect | None = None


class Forwarding:
    """A plan to forward values in the blocks of `op`, and in the branches in those blocks."""

    def __init__(self, op: Operation, aliasing: Aliasing) -> None:
        self._op, self._aliasing = op, aliasing
        self._values: dict[Operation, SSAValue] = {}
        self._overwritten: list[Operation] = []
        self.obstacles: list[Refusal] = []
        for block in (block for region in op.regions for block in region.blocks):
            self._scan(block, {})

    def __bool__(self) -> bool:
        return bool(self._values or self._overwritten)

    def __str__(self) -> str:
        loads = f"forwarded a value to {counted(len(self._values), 'load')}"
        stores = f"dropped {counted(len(self._overwritten), 'overwritten store')}"
        return " and ".join(
            text for text, ops in ((loads, self._values), (stores, self._overwritten)) if ops
        )

    def _scan(self, block: Block, known: dict[Elements, _Content]) -> None:
        for op in block.ops:
            for region in op.regions if Test.of(op) else ():
                for arm in region.blocks:
                    self._scan(arm, {key: replace(x, is_unread=False) for key, x in known.items()})
            if not known and op.regions:
                continue
            for effect in self._aliasing.effects_of(op):
                if effect.op is op and effect.access:
                    self._access(effect, known)
                else:
                    self._disturb(effect, known)
            if known and may_not_return(op):
                for content in known.values():
                    content.is_unread = False

    def _access(self, effect: Effect, known: dict[Elements, _Content]) -> None:
        assert effect.access is not None
        op, stored, elements = effect.op, effect.access.stored, self._aliasing.elements(effect)
        content = known.get(elements)
        if content and stored is None and content.clobbered_by is None:
            self._values[op] = content.value
            return
        if content and stored is None and content.clobbered_by:
            reason = f"{effect} must stay, because {content.clobbered_by} may change the element"
            self.obstacles.append(Refusal(reason, (op, content.clobbered_by.op), kind="dependence"))
        if content and stored is not None and content.is_unread:
            self._overwritten.append(content.effect.op)
        known.pop(elements, None)
        self._disturb(effect, known)
        value = stored or op.results[0]
        if isinstance(value.owner, Operation):
            value = self._values.get(value.owner, value)
        known[elements] = _Content(effect, value, is_unread=stored is not None)
        if len(known) > _MOST_KNOWN:
            del known[next(iter(known))]

    def _disturb(self, effect: Effect, known: dict[Elements, _Content]) -> None:
        # A write that is not a simple store may also read.
        may_read = not effect.is_write or effect.access is None
        for content in known.values():
            matters = (effect.is_write and not content.clobbered_by) or (
                may_read and content.is_unread
            )
            if matters and self._aliasing.may_overlap(content.effect, effect):
                if effect.is_write:
                    content.clobbered_by = content.clobbered_by or effect
                if may_read:
                    content.is_unread = False

    def apply(self, edit: Emitter) -> Operation:
        for load, value in self._values.items():
            edit.replace(load, [value])
        for store in self._overwritten:
            edit.rewriter.erase(store)
        return self._op
