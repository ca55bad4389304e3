"""Finds all uses of a *temporary*: an allocation that does not escape from its function."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cmp_to_key
from typing import cast

from xdsl.dialects.builtin import MemRefType, NoneAttr, VectorType
from xdsl.ir import Operation, SSAValue
from xdsl.utils.hints import isa

from ..ir.affine_maps import ACCESSES, fits_a_map
from ..ir.expressions import Compound, IndexExpr
from ..ir.integers import constant_of
from ..ir.names import op_name
from ..ir.refusal import Refusal
from ..ir.traversal import ancestors, walk
from ..ir.views import (
    has_identity_layout,
    is_whole_buffer,
    size_of,
    source_of,
    source_subscripts,
    views_down_to,
)
from ..models import loop_of
from ..models.branches import BRANCHES
from ..models.registry import boxes_of
from .dependence.conflicts import Conflicts
from .dependence.liveness import Liveness
from .dependence.overwriting import reads_memory
from .dependence.statements import Statement
from .memory.aliasing import Aliasing
from .memory.effects import Effect, own_effects
from .memory.elements import leaves_its_memref

_INDEXED = (
    *("memref.load", "memref.store", "vector.load", "vector.store", "vector.maskedload"),
    *("vector.maskedstore", "vector.transfer_read", "vector.transfer_write"),
)
"""In these ops, the indices follow the memref."""


@dataclass
class Temporary:
    buffer: SSAValue
    effects: list[Effect] = field(default_factory=list[Effect])
    views: list[SSAValue] = field(default_factory=list[SSAValue])
    """Each view comes after its source."""
    sizes: list[Operation] = field(default_factory=list[Operation])
    """The `memref.dim` ops."""
    deallocations: list[Operation] = field(default_factory=list[Operation])

    @property
    def allocation(self) -> Operation:
        return cast(Operation, self.buffer.owner)

    @property
    def type(self) -> MemRefType:
        return cast(MemRefType, self.buffer.type)

    @property
    def is_read(self) -> bool:
        return any(reads_memory(x) for x in self.effects)


def temporary_of(buffer: SSAValue) -> Temporary | Refusal:
    """Return the uses of an allocation, or why one of them needs the buffer to stay as it is."""
    found, memrefs = Temporary(buffer), [buffer]
    if not isinstance(found.type.memory_space, NoneAttr):
        return Refusal("it is not in the default memory space, so other threads may use it")
    for memref in memrefs:
        for op in dict.fromkeys(use.operation for use in memref.uses):
            effects = [x for x in own_effects(op) if x.memref is memref]
            if len(op.results) == 1 and source_of(op.results[0]) is memref:
                memrefs.append(op.results[0])
            elif op_name(op) == "memref.dealloc":
                found.deallocations.append(op)
            elif op_name(op) == "memref.dim":
                if size_asked_by(op) is None:
                    return Refusal("the result of a memref.dim on it is not known", (op,))
                found.sizes.append(op)
            elif effects and is_plain(effects[0]):
                found.effects += effects
            else:
                return Refusal(f"it is passed to {op_name(op)}", (op,), kind="side-effect")
    found.views = memrefs[1:]
    return found


def size_asked_by(dim: Operation) -> IndexExpr | None:
    memref, axis = dim.operands[0], constant_of(dim.operands[1])
    memref = views_down_to(memref)[0] if is_whole_buffer(memref) else memref
    is_known = isa(memref.type, MemRefType) and axis in range(memref.type.get_num_dims())
    return size_of(memref, axis or 0) if is_known else None


def is_range_op(op: Operation) -> bool:
    """Return whether `op` accesses all the elements of its operands, whatever their layouts."""
    name = op_name(op)
    return (name == "memref.copy" or name.startswith("linalg.")) and boxes_of(op) is not None


def is_plain(effect: Effect) -> bool:
    op, stored = effect.op, effect.access and effect.access.stored
    is_known = isinstance(op, ACCESSES) or op_name(op) in _INDEXED or is_range_op(op)
    return is_known and bool(effect.access or effect.box) and stored is not effect.memref


def first_element(effect: Effect) -> list[IndexExpr] | None:
    """Return where an access starts in its buffer, in terms of values that it can use."""
    views = views_down_to(cast(SSAValue, effect.memref))
    given = effect.access.subscripts if effect.access else effect.box and effect.box.offsets
    rank = cast(MemRefType, views[-1].type).get_num_dims()
    element = list(map(IndexExpr.of, given or [0] * rank))
    for view in reversed(views[1:]):
        if (outer := source_subscripts(view, element)) is None:
            return None
        # Following a `collapse_shape` may take a remainder in each iteration.
        if not _compounds(outer) <= _compounds(element):
            return None
        element = outer
    return element


def _compounds(subscripts: Sequence[IndexExpr]) -> set[Compound]:
    return {x for each in subscripts for x in each.atoms() if isinstance(x, Compound)}


def liveness_of(temporary: Temporary) -> tuple[Liveness, set[int]] | Refusal:
    """Return when elements are live, and the dimensions along which an op accesses several."""
    if not has_identity_layout(temporary.type):
        return Refusal("it has a layout")
    roots, effects = set[Operation](), dict[Operation, list[Effect]]()
    for effect in sorted(temporary.effects, key=lambda x: x.is_write):
        if isinstance(root := _root_of(effect.op, temporary.allocation), Refusal):
            return root
        roots.add(root)
        effects.setdefault(effect.op, []).append(effect)
    conflicts = Conflicts(
        sorted(roots, key=cmp_to_key(lambda a, b: -1 if a.is_before_in_block(b) else 1)),
        Aliasing(False, temporary.allocation),
        lambda root: (x for op in walk(root) for x in effects.get(op, ())),
    )
    spanned: set[int] = set()
    for x in conflicts.statements:
        if refusal := _why_not_movable(x, temporary.buffer, conflicts.aliasing):
            return refusal
        found = conflicts.aliasing.elements(x.effect)
        spanned.update(k for k, first in enumerate(found.first) if first != found.last[k])
    return Liveness(conflicts), spanned


def _root_of(op: Operation, allocation: Operation) -> Operation | Refusal:
    """Return the ancestor of `op` in the block of `allocation`, or why `op` cannot be ordered."""
    for parent, child in reversed(ancestors(op)):
        if child.parent is allocation.parent:
            return child
        if child.parent_region() is allocation.parent_region():
            break
        loop = loop_of(parent)
        if not (loop and loop.ranges) and not isinstance(parent, BRANCHES):
            return Refusal(f"it is accessed in {op_name(parent)}, which is not a counted loop")
    return Refusal("it is accessed in another block than the one that allocates it", (op,))


def _why_not_movable(x: Statement, buffer: SSAValue, aliasing: Aliasing) -> Refusal | None:
    """Return why the access cannot be given other subscripts in another buffer."""
    effect, op = x.effect, x.effect.op
    if is_range_op(op) and is_whole_buffer(cast(SSAValue, effect.memref)):
        return Refusal(f"{op_name(op)} accesses all of it at once", (op,))
    found = aliasing.elements(effect)
    if found.memref is not buffer or not keeps_its_shape(effect, found.first, found.last):
        return Refusal(f"{effect} goes through a view that cannot be followed", (op,))
    if (element := first_element(effect)) is None:
        return Refusal(f"{effect} goes through a view that merges dimensions", (op,))
    # Only a view or a vector can reach the next row without undefined behavior.
    may_leave = effect.memref is not buffer or (effect.access and effect.access.extent)
    if may_leave and leaves_its_memref(buffer, found.first, found.last, aliasing.ranges(op)):
        return Refusal(f"{effect} may go past the end of a row", (op,), kind="undefined")
    is_writable = not isinstance(op, ACCESSES) or all(map(fits_a_map, element))
    if not x.elements or x.base is not buffer or not is_writable:
        return Refusal(f"a subscript of {effect} is not affine", (op,))
    # A transfer pads a lane that is out of bounds, but a ring would wrap that lane into bounds.
    vectors = (x for x in (*op.operand_types, *op.result_types) if isa(x, VectorType))
    if not effect.access and any(1 in x.get_shape() for x in vectors):
        return Refusal(f"{op_name(op)} has a vector with a dimension of size 1", (op,))
    return None


def keeps_its_shape(effect: Effect, first: Sequence[IndexExpr], last: Sequence[IndexExpr]) -> bool:
    """Return whether an access to several elements can be made without its views."""
    memref = cast(SSAValue, effect.memref)
    makers = [op_name(cast(Operation, x.owner)) for x in views_down_to(memref)[1:]]
    if is_range_op(effect.op):
        return makers == ["memref.subview"]
    if effect.access is None or is_whole_buffer(memref):
        return is_whole_buffer(memref)
    extent = effect.access.extent
    spans = [(b - a + 1).constant for a, b in zip(first, last, strict=True)]
    is_same = spans == [*[1] * (len(spans) - len(extent)), *extent]
    return not extent or (is_same and "memref.transpose" not in makers)
