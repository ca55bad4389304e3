"""Finds what an op does besides computing its results: what it accesses, and whether it returns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Literal, TypeAlias, cast

from xdsl.ir import Block, BlockArgument, Operation, OpResult, SSAValue
from xdsl.traits import MemoryEffectKind, get_effects

from ...ir.effects import acts_only_through_regions, returns_if_its_regions_do
from ...ir.mlir_traits import is_known_pure
from ...ir.names import name_of, op_name
from ...ir.symbols import callee_of
from ...ir.traversal import walk
from ...ir.views import REINTERPRETATIONS, VIEWS, is_memref, views_down_to
from ...models import loop_of
from ...models.access import Access, Box
from ...models.ranges import Ranges
from ...models.registry import access_of, boxes_of, edges_of
from .elements import is_in_bounds, leaves_its_memref

ALLOCATIONS = ("memref.alloc", "memref.alloca")
STACK_ALLOCATIONS = ("memref.alloca", "llvm.alloca")
SHAPE_QUERIES = ("memref.dim", "memref.rank")
_NO_MEMORY = {
    *(*VIEWS, *ALLOCATIONS, *SHAPE_QUERIES, "arith.select", "cf.assert", "memref.get_global"),
    *("scf.condition", "scf.reduce", "scf.reduce.return", "scf.yield", "affine.yield"),
    *("scf.forall.in_parallel", "affine.apply", "affine.for", "scf.for", "memref.atomic_yield"),
}
# Where these have no model, or it does not know them, they may access any element of an operand.
_READERS = (
    *("affine.prefetch", "memref.prefetch", "vector.expandload", "vector.gather"),
    *("vector.load", "vector.maskedload", "vector.transfer_read"),
)
_WRITERS = (
    *("memref.dealloc", "vector.compressstore", "vector.maskedstore"),
    *("vector.scatter", "vector.store", "vector.transfer_write"),
)
MOST_CALLED_OPS, _MOST_CALL_DEPTH = 1000, 8
"""A call that runs more ops than this, or nests calls more deeply, has an unknown effect."""
_SUMMARY = "_loopxform_summary"
_Reach: TypeAlias = Literal["view", "buffer", "any"]
"""What an access of a callee stays inside: the memref that is passed, its buffer, or neither."""


@dataclass(frozen=True, eq=False)
class Effect:
    """One read or write of an op. With neither `access` nor `box`, it may be of any element."""

    op: Operation
    memref: SSAValue | None
    """This is None for an op of unknown effect, such as a call to an external function."""
    is_write: bool
    access: Access | None = None
    """This is set if the op is a plain load or store."""
    box: Box | None = None

    @property
    def may_read(self) -> bool:
        """An op that is not described exactly counts as a write, but may read as well."""
        return not self.is_write or not (self.access or self.box)

    @property
    def may_synchronize(self) -> bool:
        """Whether other threads may rely on the order of this and the accesses around it."""
        return self.box is not None and op_name(self.op).endswith("atomic_rmw")

    @property
    def is_unbounded_call(self) -> bool:
        """Whether this is the effect of a callee that may reach outside the bounds of `memref`."""
        return self.op.name == "func.call" and self.memref is not None and self.box is None

    def __str__(self) -> str:
        if self.memref is None:
            return op_name(self.op)
        buffer = name_of(self.memref, "an unnamed buffer")
        if self.access is None:
            return f"the write to {buffer}" if self.is_write else f"the read of {buffer}"
        return f"the store to {buffer}" if self.is_write else f"the load from {buffer}"


def effects_of(op: Operation) -> Iterator[Effect]:
    """Yield the effects of `op` and of the ops in it, in the order of the text."""
    return (effect for nested in ops_with_effects(op) for effect in own_effects(nested))


def ops_with_effects(op: Operation) -> Iterator[Operation]:
    """Walk `op`, and skip the ops whose names show that they access nothing."""
    return (x for x in walk(op) if x.name not in _NO_MEMORY and not x.name.startswith("arith."))


def own_effects(op: Operation) -> Sequence[Effect]:
    """Return the effects of `op` itself, with the reads first."""
    if access := access_of(op):
        return [Effect(op, access.memref, access.stored is not None, access)]
    effects = _effects_on_operands(op)
    if effects is None and not _accesses_nothing(op):
        effects = _effects_of_call(op) if op.name == "func.call" else _effects_by_trait(op)
        effects = [Effect(op, None, is_write=True)] if effects is None else effects
    return sorted(effects or (), key=lambda effect: effect.is_write)


def accesses_only_operands(op: Operation) -> bool:
    return _effects_on_operands(op) is not None


def _effects_on_operands(op: Operation) -> list[Effect] | None:
    if (boxes := boxes_of(op)) is not None:
        return [Effect(op, box.memref, box.is_write, box=box) for box in boxes]
    if (name := op_name(op)) in _READERS or name in _WRITERS or name.startswith("linalg."):
        return [Effect(op, x, name not in _READERS) for x in filter(is_memref, op.operands)]
    return None


def _effects_by_trait(op: Operation) -> list[Effect] | None:
    """Return the effects that xDSL's `MemoryEffect` trait lists, if it names a memref for each."""
    effects: list[Effect] = []
    for each in () if op.regions or op.successors else get_effects(op) or ():
        value = each.value
        if each.kind is MemoryEffectKind.ALLOC or not isinstance(value, SSAValue):
            return None
        effects.append(Effect(op, value, each.kind is not MemoryEffectKind.READ))
    # The trait gives a set, so this puts them in an order that does not change from run to run.
    named = [x for operand in dict.fromkeys(op.operands) for x in effects if x.memref is operand]
    is_known = (
        named
        and len(named) == len(effects)
        and all(is_memref(cast(SSAValue, x.memref)) for x in named)
    )
    return named if is_known else None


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
    """Return whether `op` may end the program or run for ever, as an assertion or a call may."""
    return not all(map(returns_itself, walk(op)))


def returns_itself(op: Operation) -> bool:
    """Return whether `op` returns, provided that the ops in its regions do."""
    if returns_if_its_regions_do(op) or is_known_pure(op) or access_of(op):
        return True
    if op.name == "func.call":
        return (callee := _Callee.of(op)) is not None and callee.returns
    if boxes_of(op) is not None or _effects_by_trait(op):
        return True
    return loop_of(op) is not None if op.regions else _is_control(op)


def _body_of(call: Operation) -> list[Operation] | None:
    body = (callee := callee_of(call)) and callee.regions[0].first_block
    if body is None or body.next_block is not None:
        return None
    ops = list(islice(walk(body), MOST_CALLED_OPS + 2))
    return ops[:-1] if ops[-1] is body.last_op and ops[-1].name == "func.return" else None


def called_ops(call: Operation) -> list[Operation] | None:
    """Return all the ops that a call may run, or None if there are too many, or any are hidden."""
    found, pending = list[Operation](), [(call, 0)]
    while pending:
        call, depth = pending.pop()
        if (ops := _body_of(call)) is None or len(found := found + ops) > MOST_CALLED_OPS:
            return None
        if depth > _MOST_CALL_DEPTH:
            return None
        pending += ((op, depth + 1) for op in ops if op.name == "func.call")
    return found


def _effects_of_call(call: Operation) -> list[Effect] | None:
    """Return the effects of the callee on its arguments and on globals, as those of the call."""
    callee = None if any(map(is_memref, call.results)) else _Callee.of(call)
    if callee is None or callee.accesses is None:
        return None
    found: dict[tuple[SSAValue, bool, SSAValue | None], None] = {}
    for value, is_write, reach in callee.accesses:
        memref = call.operands[value.index] if isinstance(value, BlockArgument) else value
        buffer, *views = views_down_to(memref)
        has_own_sizes = any(op_name(cast(Operation, x.owner)) in REINTERPRETATIONS for x in views)
        limits = {"view": memref, "buffer": None if has_own_sizes else buffer, "any": None}
        found[memref, is_write, limits[reach]] = None
    return [Effect(call, x, writes, box=limit and Box(limit, writes)) for x, writes, limit in found]


class _Callee:
    """What a function does. It is worked out once for all calls, until the code changes."""

    def __init__(self, function: Operation, ops: Sequence[Operation], code: object) -> None:
        self._body, self._ops, self._code = function.regions[0].block, ops, code

    @staticmethod
    def of(call: Operation) -> "_Callee | None":
        if (ops := called_ops(call)) is None or (function := callee_of(call)) is None:
            return None
        code = [(x, x.parent, x.operands[:], {**x.properties}, {**x.attributes}) for x in ops]
        # The summary refers to the ops, so in a table of our own it would keep them alive for ever.
        known: _Callee | None = vars(function).get(_SUMMARY)
        if known is None or known._code != code:
            known = vars(function)[_SUMMARY] = _Callee(function, ops, code)
        return known

    @cached_property
    def returns(self) -> bool:
        return all(x.name == "func.call" or returns_itself(x) for x in self._ops)

    @cached_property
    def accesses(self) -> Iterable[tuple[SSAValue, bool, _Reach]] | None:
        """Each argument or global that is accessed, with whether it is written, and how far."""
        found: dict[tuple[SSAValue, bool, _Reach], None] = {}
        ranges: dict[Block | None, Ranges] = {}
        for effect in (x for op in [*walk(self._body)][:-1] for x in own_effects(op)):
            stored = effect.access and effect.access.stored
            if effect.memref is None or effect.may_synchronize or (stored and is_memref(stored)):
                return None
            buffer = views_down_to(effect.memref)[0]
            maker = op_name(buffer.op) if isinstance(buffer, OpResult) else None
            if buffer.owner is self._body:
                known = ranges.setdefault(effect.op.parent, Ranges(effect.op))
                reach = _reach_of(effect, known) if buffer is effect.memref else "any"
                found[buffer, effect.is_write, reach] = None
            elif maker == "memref.get_global":
                found[buffer, effect.is_write, "any"] = None
            elif maker not in ALLOCATIONS:
                return None
        return found


def _reach_of(effect: Effect, known: Ranges) -> _Reach:
    """Stencil code reads halos outside of a view, which may have been passed to it."""
    if (access := effect.access or effect.box) is None:
        return "any"
    if effect.op.name != "func.call" and is_in_bounds(access, known):
        return "view"
    subscripts = list(map(known.exact, effect.access.subscripts)) if effect.access else ()
    leaves = leaves_its_memref(access.memref, subscripts, subscripts, known, first_axis=0)
    return "any" if leaves else "buffer"
