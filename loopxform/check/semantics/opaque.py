"""Ops whose semantics the checker does not know. There are two kinds.

An external call, or an op about which nothing is known, is an *effect*. It may do anything to the
memory that it can reach, so it has to stay as it is. An op that is known only to compute, or only
to work on the memory that it is given, is *uninterpreted*. It runs as some fixed function of its
operands.
"""

from xdsl.dialects import func
from xdsl.dialects.builtin import MemRefType, NoneType, TensorType, UnrankedMemRefType
from xdsl.ir import Operation
from xdsl.utils.hints import isa

from ...ir.effects import is_effect_free
from ...ir.mlir_traits import is_pure
from ...ir.names import op_name
from ...ir.traversal import free_values
from ..running.compiler import Compiler
from ..running.keys import op_key
from ..running.memory import MemRef, Snapshot
from ..running.state import Event
from ..running.tensors import Tensor
from ..running.values import POISON, Aborted, poison_of, token

# Passes rewrite these ops, so an op that contains them cannot be identified by its text.
_REWRITTEN = ("scf.", "affine.", "cf.")
_SPREAD_POISON = ("arith.", "math.", "index.", "complex.")
_ACT_ON_THEIR_OPERANDS = ("affine.", "bufferization.", "linalg.", "memref.", "tensor.", "vector.")
_ONLY_READ = (
    *("vector.transfer_read", "vector.gather", "vector.maskedload", "vector.expandload"),
    "bufferization.to_tensor",
)


def _only_computes(op: Operation) -> bool:
    name = op_name(op)
    is_known = name.startswith(_SPREAD_POISON) or (name.startswith("gpu.") and is_pure(op))
    return is_known or name in _ONLY_READ or is_effect_free(op)


def _is_uninterpreted(op: Operation) -> bool:
    name = op_name(op)
    return _only_computes(op) or (
        name.startswith(_ACT_ON_THEIR_OPERANDS) and name != "vector.print"
    )


def opaque(c: Compiler, op: Operation) -> None:
    takes, gives = (
        any(isa(type, MemRefType | UnrankedMemRefType) for type in types)
        for types in (op.operand_types, op.result_types)
    )
    if op.regions and any(op_name(x).startswith(_REWRITTEN) for x in op.walk()):
        c.refuse(f"the checker does not know {op_name(op)}, which contains control flow")
    elif not all(map(_is_uninterpreted, op.walk())):
        effect(c, op)
    elif takes and gives:
        c.refuse(f"the checker does not know {op_name(op)}, which may be a view")
    else:
        _uninterpreted(c, op)


def _uninterpreted(c: Compiler, op: Operation) -> None:
    machine, r, key, name = c.machine, c.registers, op_key(op), op_name(op)
    operands, writes = c.registers_of(free_values(op)), not _only_computes(op)
    results = list(enumerate(zip(c.registers_of(op.results), op.result_types, strict=True)))
    # The results of these have the shapes of their last operands.
    keeps_shapes = name.startswith(("linalg.", "arith.", "math.")) and len(op.operands) >= len(
        results
    )

    def step() -> None:
        state = machine.state
        state.uninterpreted[name] = None
        values = [machine.observe(r[x], is_seen_outside=False) for x in operands]
        source = token(key, values, state.inputs.salt)
        is_poison = name.startswith(_SPREAD_POISON) and any(x is POISON for x in values)
        for position, number in enumerate(operands):
            if writes and isinstance(r[number], MemRef):
                machine.scribble(r[number], token(source, position))
        for position, (number, type) in results:
            like = values[len(op.operands) - len(results) + position] if keeps_shapes else None
            if isinstance(like, Tensor) and isa(type, TensorType):
                r[number] = state.invent_tensor(
                    type.element_type, like.view.sizes, source + position
                )
            else:
                r[number] = poison_of(type) if is_poison else state.invent(type, source + position)

    c.emit(step)


def effect(c: Compiler, op: Operation, returns: bool = True) -> None:
    """Compile an op that is recorded in the trace of side effects.

    What it returns and writes depends only on the op and on its position in the trace.
    """
    machine, r, key = c.machine, c.registers, op_key(op)
    name = str(op.callee) if isinstance(op, func.CallOp) else op_name(op)
    inputs = list(free_values(op))
    operands, types = c.registers_of(inputs), [value.type for value in inputs]
    results = list(enumerate(zip(c.registers_of(op.results), op.result_types, strict=True)))
    if op.regions:
        types = [*op.operand_types, NoneType()]
    only_prints = name == "vector.print"

    def step() -> None:
        state = machine.state
        values = tuple(machine.observe(r[x]) for x in operands)
        if op.regions:
            # A correct pass may change how a region uses its values, as when it commutes an
            # addition.
            state.uninterpreted[name] = None
            captured = values[len(op.operands) :]
            values = (*values[: len(op.operands)], token(captured, state.inputs.salt))
        shared = [] if only_prints else list(map(state.global_memory, state.open_globals))
        seen: list[Snapshot] = list(map(machine.observe, shared))
        state.trace.append(Event(name, key, values, types, seen, may_exit=not only_prints))
        state.had_parallel_effects |= bool(state.parallel)
        if not returns or len(state.trace) == state.inputs.last_effect:
            raise Aborted
        source = token(key, len(state.trace))
        if state.inputs.effects_write:
            for view in [*(r[x] for x in operands if isinstance(r[x], MemRef)), *shared]:
                machine.scribble(view, token(source, view))
        for position, (number, type) in results:
            r[number] = state.invent(type, source + position, below=8)

    c.emit(step)
