"""Decides which buffers an iteration can use through local copies, and what has to be copied."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from typing import cast

from xdsl.dialects.builtin import MemRefType, StridedLayoutAttr
from xdsl.ir import Block, Operation, SSAValue

from ...analysis.dependence.conflicts import Conflicts
from ...analysis.dependence.overwriting import first_exposed_read, reads_memory
from ...analysis.dependence.solver import OverBudget
from ...analysis.footprints.accesses import Reach, reach_of
from ...analysis.footprints.iteration import Iteration
from ...analysis.footprints.parts import Part, merged, parts_of
from ...analysis.footprints.windows import Window, windows_around
from ...analysis.memory.buffers import Buffer
from ...analysis.memory.effects import Effect, effects_of
from ...analysis.scratch import effects_on
from ...analysis.threads import MOST_SEARCHED_OPS, parallel_callers, parallel_ops_around
from ...ir.names import op_name
from ...ir.refusal import Refusal
from ...ir.traversal import is_defined_in
from ...ir.views import has_identity_layout, is_whole_buffer, views_down_to

UNBOUNDED = Refusal("the part that one iteration uses has no constant bound", kind="limit")


@dataclass(frozen=True)
class LocalBuffer:
    source: SSAValue
    window: Window
    start: int
    end: int
    """The positions in the body of the first and the last op that access the window."""
    copied_in: Sequence[Part]
    copied_out: Sequence[Part]

    def values(self) -> Iterator[SSAValue]:
        """Yield the values that the copies and the new subscripts need."""
        yield self.source
        yield from (x for part in (*self.copied_in, *self.copied_out) for x in part.values())
        yield from (x for origin in self.window.origins for y in origin for x in y.values())


class Planner:
    def __init__(self, iteration: Iteration) -> None:
        self._iteration, self._aliasing = iteration, iteration.aliasing
        self.groups: dict[object, list[Effect]] = {}
        """The accesses to each buffer from outside the loop, in the order of the text."""
        self._classes: dict[tuple[Buffer | None, bool], list[Effect]] = {}
        for effect in effects_of(iteration.loop.op):
            buffer = self._aliasing.buffer(effect.memref) if effect.memref else None
            if buffer and not (buffer.kind == "allocation" and self._is_inside(buffer)):
                self.groups.setdefault(buffer.identity, []).append(effect)
            key = None if effect.may_synchronize else buffer
            self._classes.setdefault((key, effect.is_write), []).append(effect)
        self._unknown = [x for x in self._classes if not x[0] or x[0].kind == "unknown"]

    def _is_inside(self, buffer: Buffer) -> bool:
        return is_defined_in(buffer.value, self._iteration.loop.op)

    def local_buffers(self, effects: Sequence[Effect]) -> list[LocalBuffer] | Refusal:
        """Plan the copies for one of `groups`."""
        reaches: list[Reach] = []
        for effect in effects:
            if isinstance(reach := reach_of(effect, self._iteration), Refusal):
                return reach
            reaches.append(reach)
        if isinstance(source := self._source(effects), Refusal):
            return source
        if (windows := windows_around(reaches, self._iteration)) is None:
            return UNBOUNDED
        buffers = [self._local_buffer(source, window) for window in windows]
        return next(filter(None, map(self._why_illegal, buffers)), buffers)

    def _source(self, effects: Sequence[Effect]) -> SSAValue | Refusal:
        """Return the memref to copy from, which the subscripts of all the accesses refer to."""
        found = [self._aliasing.elements(x) for x in effects]
        source, type = found[0].memref, cast(MemRefType, found[0].memref.type)
        is_root = self._aliasing.buffer(source).value is source
        if any(x.memref is not source and not (is_root and x.base == found[0].base) for x in found):
            return Refusal("it is accessed through views that cannot be compared")
        if not has_identity_layout(type) and not isinstance(type.layout, StridedLayoutAttr):
            return Refusal("its layout is not strided")
        if any(x.is_write for x in effects) and not self._aliasing.has_distinct_elements(source):
            return Refusal("its layout may give two of its elements the same address")
        # Keep the promises, such as `memref.distinct_objects`, that the accesses rely on.
        views = views_down_to(cast(SSAValue, effects[0].memref)) if is_root else []
        outside = (x for x in views if not is_defined_in(x, self._iteration.loop.op))
        return [source, *(x for x in outside if is_whole_buffer(x) and x.type == type)][-1]

    def _local_buffer(self, source: SSAValue, window: Window) -> LocalBuffer:
        iteration, parts = self._iteration, list(parts_of(window))
        written = merged((part for x, part in parts if x.effect.is_write), iteration)
        read = [part for x, part in parts if reads_memory(x.effect)]
        if read and written and self._reads_only_its_own_writes(window):
            read = []
        # An element that is copied out without being written has to be copied in first.
        needed = merged([*read, *(x for x in written if not x.is_exact)], iteration)
        start, end = (iteration.position[window.reaches[k].effect.op] for k in (0, -1))
        return LocalBuffer(source, window, start, end, needed, written)

    def _reads_only_its_own_writes(self, window: Window) -> bool:
        effects, iteration = [x.effect for x in window.reaches], self._iteration
        if reads_memory(effects[0]):
            return False
        roots: dict[Operation, list[Effect]] = {}
        for effect in effects:
            roots.setdefault(iteration.ops[iteration.position[effect.op]], []).append(effect)
        conflicts = Conflicts(list(roots), self._aliasing, roots.__getitem__)
        try:
            statements = conflicts.statements
            is_known = all(x.elements for x in statements)
            return is_known and not first_exposed_read(conflicts, statements, iteration.loop.body)
        except OverBudget:
            return False

    def _why_illegal(self, local: LocalBuffer) -> Refusal | None:
        ready = self._iteration.ready(local.values())
        if ready is None or ready > local.start:
            return Refusal("the part that one iteration uses is not known before its first access")
        return self._why_seen(local) or self._why_raced(local) or self._why_freed(local)

    def _why_freed(self, local: LocalBuffer) -> Refusal | None:
        """A copy that is made even if no access runs needs a buffer that is certain to exist."""
        if not any(x.loose for x in (*local.copied_in, *local.copied_out)):
            return None
        buffer = self._aliasing.buffer(local.source).value
        block = buffer.owner if isinstance(buffer.owner, Block) else buffer.owner.parent
        ours = block and block.find_ancestor_op_in_block(self._iteration.loop.op)
        for op in (x.op for x in effects_on(buffer) if op_name(x.op) == "memref.dealloc"):
            theirs = block and block.find_ancestor_op_in_block(op)
            if not (ours and theirs and ours.is_before_in_block(theirs)):
                reason = "it may have been freed in an iteration that does not access it"
                return Refusal(reason, (op,), kind="undefined")
        return None

    def _why_seen(self, local: LocalBuffer) -> Refusal | None:
        """Return an op that may use the original memory while the local buffer stands in for it."""
        ours, position = self._aliasing.buffer(local.source), self._iteration.position
        for key in self._unknown if ours.kind == "allocation" else self._classes:
            (buffer, is_write), effects = key, self._classes[key]
            if (buffer and buffer.identity == ours.identity) or not (is_write or local.copied_out):
                continue
            k = bisect_left(effects, local.start, key=lambda x: position[x.op])
            if k == len(effects) or position[(other := effects[k]).op] > local.end:
                continue
            own = {cast(SSAValue, x.effect.memref) for x in local.window.reaches}
            theirs, is_inside = buffer and other.memref, not other.is_unbounded_call
            if any(self._aliasing.may_share(x, theirs, 0, is_inside) for x in own):
                return Refusal(
                    f"{other} may access the same memory", (other.op,), kind="dependence"
                )
        return None

    def _why_raced(self, local: LocalBuffer) -> Refusal | None:
        """Copying an element that the iteration does not access may race with another thread."""
        if all(x.is_exact for x in local.copied_in) and all(x.is_exact for x in local.copied_out):
            return None
        buffer = self._aliasing.buffer(local.source)
        is_own = buffer.kind == "allocation"
        threads = [x for x in self._parallel_ops if not (is_own and is_defined_in(buffer.value, x))]
        if all(x.is_exact for x in local.copied_out):
            shares = partial(self._aliasing.may_share, local.source)
            threads = [op for op in threads[:1] if any(map(shares, self._written_in[op]))]
        elif buffer.is_constant:
            return Refusal("it is a constant, so nothing can be copied back")
        elif not is_own:
            threads = threads or self._parallel_callers
        if not threads:
            return None
        reason = "a copy would include elements that the iteration may not access"
        other = f"another thread of {op_name(threads[0])} may use them"
        if threads[0].parent is None:
            other = f"a module of over {MOST_SEARCHED_OPS:,} ops is not searched for threads"
        return Refusal(f"{reason}, and {other}", (threads[0],), kind="dependence")

    @cached_property
    def _parallel_ops(self) -> list[Operation]:
        return parallel_ops_around(self._iteration.loop.op)

    @cached_property
    def _parallel_callers(self) -> list[Operation]:
        return list(islice(parallel_callers(self._iteration.loop.op), 1))

    @cached_property
    def _written_in(self) -> dict[Operation, set[SSAValue | None]]:
        return {op: {x.memref for x in effects_of(op) if x.is_write} for op in self._parallel_ops}
