"""Shrinks temporaries to the part that is live at one time. See `docs/passes/contract-buffers.md`.

This file chooses the new sizes, `shrinking.py` rewrites the uses, and `fallbacks.py` deals with
versioned nests.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import cast

from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType
from xdsl.ir import Operation, SSAValue

from ...analysis.dependence.solver import OverBudget
from ...analysis.dependence.statements import Statement
from ...analysis.memory.buffers import Buffer
from ...analysis.temporaries import Temporary, liveness_of, temporary_of
from ...ir.builder import Emitter
from ...ir.names import name_of
from ...ir.refusal import Refusal
from ...ir.traversal import ancestors, walk
from ...ir.views import is_memref
from ...lowering.edit import Edit
from ...models import Loop
from ...models.registry import as_loop_or_op, is_loop
from ...rewriting.transform import Request, Transform
from .fallbacks import allocate_in_fallback, fast_part, versions_around
from .shrinking import Moduli, remove, shrink, shrunk_type

_RING_SIZES = (1, 2, 4, 8, 16, 32, 64)
"""These are powers of two, so that a mask can take the place of a remainder."""


@dataclass(frozen=True)
class Plan:
    op: Operation
    changes: dict[SSAValue, Moduli | None]
    """None stands for a buffer that is removed."""
    refusals: Sequence[Refusal]
    versioned: dict[SSAValue, Operation]
    """The buffers that shrink only in the fast version of a nest, each with its branch."""


@dataclass(frozen=True, kw_only=True)
class Contract(Transform[Plan]):
    verb = "contracted"

    def takes(self, op: Operation) -> bool:
        return is_loop(op) or op.get_attr_or_prop("function_type") is not None

    def plan(self, loop: Loop, request: Request) -> Plan | Refusal:
        return self.plan_op(loop.op, request)

    def plan_op(self, op: Operation, request: Request) -> Plan | Refusal:
        if not request.is_chosen and is_loop(op) and any(self.takes(x) for x, _ in ancestors(op)):
            return Refusal("its buffers are contracted with those of its function", is_obvious=True)
        changes, refusals = dict[SSAValue, Moduli | None](), list[Refusal]()
        versioned: dict[SSAValue, Operation] = {}
        for buffer in _allocations_in(op):
            if not isinstance(change := _change_for(temporary_of(buffer)), Refusal):
                changes[buffer] = change
            elif found := _change_in_fast_version(buffer):
                changes[buffer], versioned[buffer] = found
            elif not change.is_obvious:
                refusals.append(change.explained(f"{_name(buffer)} keeps its size, because "))
        if changes:
            return Plan(op, changes, refusals, versioned)
        if not refusals:
            return Refusal(
                "it uses no allocated buffer that has more than one element", is_obvious=True
            )
        return refusals[0].explained(after="".join(f"; {x.reason}" for x in refusals[1:]))

    def describe(self, plan: Plan) -> str:
        changes = (
            f"contracted {_name(x)} to {shrunk_type(cast(MemRefType, x.type), moduli)}"
            if moduli
            else f"removed {_name(x)}, which is never read"
            for x, moduli in plan.changes.items()
        )
        return "; ".join([*changes, *(x.reason for x in plan.refusals)])

    def rewrite(self, plan: Plan, edit: Emitter) -> Sequence[Operation]:
        for buffer, moduli in plan.changes.items():
            # An op may use two temporaries, so the uses are found again after each rewrite.
            if branch := plan.versioned.get(buffer):
                allocate_in_fallback(edit, cast(Temporary, temporary_of(buffer)), branch)
            temporary = cast(Temporary, temporary_of(buffer))
            with Edit(edit.rewriter, temporary.allocation) as here:
                shrink(here, temporary, moduli) if moduli else remove(here, temporary)
        return [plan.op]

    def settles(self, plan: Plan, made: Sequence[Operation]) -> Iterable[Operation]:
        # A copy into a buffer that was removed may have been the only read of another.
        return () if None in plan.changes.values() else made


def _allocations_in(op: Operation) -> list[SSAValue]:
    values = (x for nested in walk(op) for x in (*nested.operands, *nested.results))
    buffers = map(Buffer.of, dict.fromkeys(filter(is_memref, values)))
    return list(dict.fromkeys(x.value for x in buffers if x.kind == "allocation"))


def _change_in_fast_version(buffer: SSAValue) -> tuple[Moduli, Operation] | None:
    temporary = temporary_of(buffer)
    if isinstance(temporary, Refusal) or not (branch := versions_around(temporary)):
        return None
    part = fast_part(temporary, branch)
    change = _change_for(part) if len(part.effects) < len(temporary.effects) else None
    return (change, branch) if change and not isinstance(change, Refusal) else None


def _change_for(temporary: Temporary | Refusal) -> Moduli | Refusal | None:
    if isinstance(temporary, Refusal):
        return temporary
    if not temporary.is_read:
        return None
    if all(size in (0, 1) for size in temporary.type.get_shape()):
        return Refusal("it has at most one element", is_obvious=True)
    try:
        return _smallest_moduli(temporary)
    except OverBudget as error:
        return error.refusal


def _smallest_moduli(temporary: Temporary) -> Moduli | Refusal:
    """Shrink each dimension in turn, outermost first, as far as no live value is lost."""
    if isinstance(found := liveness_of(temporary), Refusal):
        return found
    (liveness, spanned), shape = found, temporary.type.get_shape()
    moduli: list[int | None] = [None] * len(shape)
    first_clash = None
    for axis, size in enumerate(shape):
        rings = [x for x in _RING_SIZES if size == DYNAMIC_INDEX or 2 * x <= size]
        # If a ring is too small, so is every smaller one, so the first clash ends the search.
        for ring in () if axis in spanned else reversed(rings):
            if clash := liveness.clash([*moduli[:axis], ring, *moduli[axis + 1 :]]):
                first_clash = first_clash or clash
                break
            moduli[axis] = ring
    if any(moduli):
        return moduli
    if first_clash is None:
        return Refusal("in each of its dimensions, some op accesses several elements at once")
    return _too_much_is_live(*first_clash)


def _too_much_is_live(write: Statement, other: Statement) -> Refusal:
    reason = f"{write.effect} could overwrite a value that {other.effect} still needs"
    if other.effect.is_write:
        reason = f"{write.effect} could race with a write in another iteration"
    if not set(write.indices) & set(other.indices):
        reason += " (fuse{shift=true} may bring them into one loop)"
    elif any(write.is_parallel):
        reason += " (iterations of a parallel loop cannot share an element; see parallel-to-for)"
    return Refusal(reason, (write.effect.op, other.effect.op), kind="dependence")


def _name(buffer: SSAValue) -> str:
    return name_of(buffer, "an unnamed buffer")


def contract_buffers(loop: Loop | Operation) -> Loop | Operation:
    """Shrink each temporary to the part that is live at one time: a scalar, a row or a ring.

    A temporary that is never read is removed, with its stores.

        %t = alloc : memref<?x64xf32>    becomes    %t = alloc : memref<2x64xf32>
        for %i, %j {                                for %i, %j {
          %t[%i + 1, %j] = f(%i, %j)                  %t[(%i + 1) mod 2, %j] = f(%i, %j)
          g(%t[%i, %j], %t[%i + 1, %j])               g(%t[%i mod 2, %j], %t[(%i + 1) mod 2, %j])
        }                                           }

    Args:
        loop: A loop or a function. The temporaries that it uses are contracted, which also
            changes their uses outside it.

    Returns:
        The same loop or function, as a `Loop` if it is a counted loop and otherwise as an op.

    Raises:
        Refused: No temporary can be contracted or removed.
        LoopIsGone: An earlier transform has replaced `loop`.
    """
    return as_loop_or_op(Contract()(loop)[0])
