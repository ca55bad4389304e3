"""What an op does besides giving results, with the models taken into account."""

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.ir import Operation, SSAValue

from ...ir.effects import acts_only_through_regions, returns_if_its_regions_do
from ...ir.mlir_traits import is_known_pure
from ...ir.names import name_of, op_name
from ...ir.traversal import walk
from ...ir.views import VIEWS, is_memref
from ...models import loop_of
from ...models.access import Access
from ...models.registry import access_of, edges_of

ALLOCATIONS = ("memref.alloc", "memref.alloca")
SHAPE_QUERIES = ("memref.dim", "memref.rank")
_NO_MEMORY = {
    *(*VIEWS, *ALLOCATIONS, *SHAPE_QUERIES, "arith.select", "cf.assert", "memref.get_global"),
    *("scf.condition", "scf.reduce", "scf.reduce.return", "scf.yield", "affine.yield"),
    *("scf.forall.in_parallel", "affine.apply", "affine.for", "scf.for"),
}
_READERS = (
    *("affine.prefetch", "memref.prefetch", "vector.expandload", "vector.gather"),
    *("vector.load", "vector.maskedload", "vector.transfer_read"),
)
_WRITERS = (
    *("memref.copy", "memref.dealloc", "vector.compressstore", "vector.maskedstore"),
    *("vector.scatter", "vector.store", "vector.transfer_write"),
)


@dataclass(frozen=True, eq=False)
class Effect:
    """An op reads or writes memory."""

    op: Operation
    memref: SSAValue | None
    """None for an op of unknown effect, such as a call."""
    is_write: bool
    access: Access | None = None
    """Which cells. None stands for any."""

    def __str__(self) -> str:
        if self.memref is None:
            return op_name(self.op)
        buffer = name_of(self.memref, "an unnamed buffer")
        if self.access is None:
            return f"{op_name(self.op)} on {buffer}"
        return f"the store to {buffer}" if self.is_write else f"the load from {buffer}"


def effects_of(op: Operation) -> Iterator[Effect]:
    """Those of the ops in it too, in the order of the text."""
    candidates = (
        x for x in walk(op) if x.name not in _NO_MEMORY and not x.name.startswith("arith.")
    )
    return (effect for nested in candidates for effect in own_effects(nested))


def own_effects(op: Operation) -> Iterator[Effect]:
    if access := access_of(op):
        yield Effect(op, access.memref, access.stored is not None, access)
    elif accesses_only_operands(op):
        name = op_name(op)
        for position, memref in enumerate(op.operands):
            is_source = name in _READERS or (name == "memref.copy" and position == 0)
            if is_memref(memref):
                yield Effect(op, memref, not is_source)
    elif not _accesses_nothing(op):
        yield Effect(op, None, is_write=True)


def accesses_only_operands(op: Operation) -> bool:
    name = op_name(op)
    return name in _READERS or name in _WRITERS or name.startswith("linalg.")


def _accesses_nothing(op: Operation) -> bool:
    if op_name(op) in _NO_MEMORY or _is_control(op):
        return True
    # Whatever its traits say, an op may read through a memref that it is given.
    is_pure = acts_only_through_regions(op) or is_known_pure(op)
    return is_pure and not any(map(is_memref, op.operands))


def _is_control(op: Operation) -> bool:
    """A model promises that its op, and the terminators in it, have no effect of their own."""
    owner = op if op.regions else op.parent_op() if op.next_op is None else None
    if owner is None or op.successors:
        return False
    return loop_of(owner) is not None or edges_of(owner) is not None


def may_not_return(op: Operation) -> bool:
    """Whether `op` may end the program, or never end, as a call or an assertion may."""
    return not all(map(returns_itself, walk(op)))


def returns_itself(op: Operation) -> bool:
    """Given that the ops in it do."""
    if returns_if_its_regions_do(op) or is_known_pure(op) or access_of(op):
        return True
    return loop_of(op) is not None if op.regions else _is_control(op)
