"""Separates the two versions of a nest that share a temporary, so that the fast one can shrink it.

The fallback of `version-loops` is never fused, so it needs the whole buffer. Only one version runs,
and no value passes from one to the other, so the fallback can allocate a buffer of its own.
"""

from dataclasses import replace
from typing import cast

from xdsl.dialects import memref
from xdsl.ir import Operation, SSAValue

from ...analysis.temporaries import Temporary
from ...ir.builder import Emitter
from ...ir.traversal import walk
from ...ir.views import views_down_to
from ...models.branches import VERSIONED


def versions_around(temporary: Temporary) -> Operation | None:
    """Return the versioned op that has all accesses, if it runs once for each allocation."""
    block = temporary.allocation.parent
    if block is None or not isinstance(temporary.allocation, memref.AllocOp):
        return None
    branch, *others = {block.find_ancestor_op_in_block(x.op) for x in temporary.effects} or [None]
    if branch is None or others or VERSIONED not in branch.attributes:
        return None
    stays_outside = not any(map(branch.is_ancestor, (*temporary.sizes, *temporary.deallocations)))
    return branch if stays_outside else None


def fast_part(temporary: Temporary, branch: Operation) -> Temporary:
    effects = [x for x in temporary.effects if branch.regions[0].is_ancestor(x.op)]
    return replace(temporary, effects=effects)


def allocate_in_fallback(edit: Emitter, temporary: Temporary, branch: Operation) -> None:
    """Give the fallback its own copies of the allocation, and of the views of it that it uses."""
    fallback = branch.regions[1].block
    first, last, ops = fallback.first_op, fallback.last_op, list(walk(fallback))
    assert first is not None
    assert last is not None
    outside = {x for x in (temporary.buffer, *temporary.views) if not branch.is_ancestor(x.owner)}
    copies: dict[SSAValue, SSAValue] = {}
    for op in (x for x in ops if not outside.isdisjoint(x.operands)):
        for value in (x for used in op.operands if used in outside for x in views_down_to(used)):
            if value not in copies:
                edit.before(first).copy(cast(Operation, value.owner), copies)
        op.operands = [copies.get(x, x) for x in op.operands]
        edit.rewriter.notify_op_modified(op)
    edit.before(last).insert(memref.DeallocOp.get(copies[temporary.buffer]))
