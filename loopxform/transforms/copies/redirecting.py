"""Sends the accesses of a loop to local buffers."""

from collections.abc import Sequence
from typing import cast

from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Block, Operation, OpResult, SSAValue

from ...analysis.footprints.accesses import Reach, takes_whole_operands
from ...analysis.footprints.iteration import Iteration
from ...analysis.footprints.windows import Window
from ...analysis.invariance import is_harmless
from ...ir.affine_maps import ACCESSES, fits_a_map, set_results
from ...ir.builder import Emitter
from ...ir.expressions import IndexExpr
from ...ir.integers import INDEX, Int
from ...ir.views import is_whole_buffer, kept_axes, mixed_parts, size_of, source_of
from ...rewriting.subviews import subview
from .indices import Indices


def redirect(
    edit: Emitter, iteration: Iteration, windows: Sequence[tuple[Window, SSAValue]]
) -> None:
    """Make the accesses of each window use its local buffer."""
    sites: dict[Operation, dict[SSAValue, tuple[SSAValue, list[IndexExpr]]]] = {}
    for window, local in windows:
        for reach, origin in zip(window.reaches, window.origins, strict=True):
            element = _local_element(reach, origin, window.shape)
            sites.setdefault(reach.effect.op, {})[cast(SSAValue, reach.effect.memref)] = (
                local,
                element,
            )
    by_block: dict[Block | None, Indices] = {}
    old_operands: list[SSAValue] = []
    # In the order of the text, an access can reuse the subscripts of those before it.
    for op in (x for x in iteration.position if x in sites):
        here = edit.before(op)
        indices = by_block.setdefault(op.parent, Indices(here, iteration.aliasing.ranges(op)))
        old_operands += op.operands
        for old, (local, element) in sites[op].items():
            _replace_memref(op, old, local, element, indices.at(here))
    _erase_unused(edit, old_operands, iteration)


def _local_element(
    reach: Reach, origin: Sequence[IndexExpr], shape: Sequence[int]
) -> list[IndexExpr]:
    access, element = reach.effect.access, list[IndexExpr]()
    for k, (axis, start, size) in enumerate(zip(reach.axes, origin, shape, strict=True)):
        # If no term cancels, the subscript need not be computed anew.
        is_reused = access and not start.terms and is_whole_buffer(access.memref)
        subscript = IndexExpr.of(access.subscripts[k]) if access and is_reused else axis.subscript
        element.append(subscript - start if size > 1 else IndexExpr.of(0))
    return element


def _replace_memref(
    op: Operation, old: SSAValue, local: SSAValue, element: Sequence[IndexExpr], indices: Indices
) -> None:
    edit, operands = indices.edit, list(op.operands)
    position, rank = operands.index(old), cast(MemRefType, old.type).get_num_dims()
    if takes_whole_operands(op):
        view = _view(edit, old, local, list(map(indices.small, element)))
        op.operands = [view if x is old else x for x in operands]
    elif isinstance(op, ACCESSES):
        op.operands[position] = local
        set_results(op, (x if _is_affine(x) else IndexExpr.of(indices.small(x)) for x in element))
    else:
        subscripts = (edit.value(indices.small(x)) for x in element)
        operands[position : position + 1 + rank] = [local, *subscripts]
        op.operands = operands
    # The element has a new address.
    op.properties.pop("alignment", None)
    op.attributes.pop("alignment", None)
    edit.rewriter.notify_op_modified(op)


def _view(edit: Emitter, old: SSAValue, local: SSAValue, first: Sequence[Int]) -> SSAValue:
    """Return a view of `local` that starts at `first`, with the shape of `old`."""
    shape = cast(MemRefType, old.type).get_shape()
    if isinstance(old, OpResult) and old.op.name == "memref.subview":
        (_, sizes, steps), kept = mixed_parts(old.op), kept_axes(old.op)
    elif shape == cast(MemRefType, local.type).get_shape():
        return local
    else:
        sizes, steps, kept = [cast(IndexExpr, size_of(old, k)) for k in range(len(shape))], [], None
    counts = [cast(Int, x.simplest()) for x in sizes]
    view = subview(edit, local, first, counts, [x.offset for x in steps], kept)
    view.name_hint = old.name_hint
    return view


def _erase_unused(edit: Emitter, values: list[SSAValue], iteration: Iteration) -> None:
    """Erase the views and the arithmetic in the loop that only the old accesses needed."""
    while values:
        value = values.pop()
        if not isinstance(value, OpResult) or (op := value.op) not in iteration.position:
            continue
        is_unused = op.parent is not None and all(x.first_use is None for x in op.results)
        if is_unused and (source_of(value) or is_harmless(op)):
            values += op.operands
            edit.rewriter.erase(op)


def _is_affine(index: IndexExpr) -> bool:
    return fits_a_map(index) and all(x.type == INDEX for x in index.values())
