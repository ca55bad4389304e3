"""Ops without semantics here, as deterministic functions of their operands."""

from xdsl.dialects import func
from xdsl.dialects.builtin import AnyFloat
from xdsl.ir import Operation
from xdsl.utils.hints import isa

from ...ir.editing import free_values
from ...ir.effects import is_effect_free
from ...ir.names import op_name
from ..compiler import Compiler
from ..machine import Event
from ..values import POISON, Unsupported, Value, key_of, token

_COMMUTATIVE = ("arith.addf", "arith.mulf", "arith.maximumf", "arith.minimumf")
# Passes rewrite these, so their text does not identify the op around them.
_REWRITTEN = ("scf.", "affine.", "cf.")


def _key(op: Operation) -> int:
    """Identifies what the op computes: all but its operands, names and locations."""
    return key_of(
        *(
            (
                op_name(x),
                sorted(map(_entry, (x.properties | x.attributes).items())),
                *map(str, x.result_types),
            )
            for x in op.walk()
        )
    )


def _entry(entry: tuple[str, object]) -> str:
    return f"{entry[0]}={entry[1]}"


def opaque(c: Compiler, op: Operation) -> None:
    if any(op_name(x).startswith(_REWRITTEN) for x in op.walk() if op.regions):

        def stop(*_: Value) -> list[Value]:
            raise Unsupported(f"{op_name(op)} holds control flow, but has no semantics here")

        c.define(op, stop)
    elif (
        len(op.results) == 1
        and len(op.operands) == 2
        and op.name.startswith("arith.")
        and all(isa(type, AnyFloat) for type in (*op.operand_types, *op.result_types))
    ):
        _float_binary(c, op)
    else:
        effect(c, op, is_observable=not is_effect_free(op))


def _float_binary(c: Compiler, op: Operation) -> None:
    """The bulk of numeric kernels, so it has a fast path."""
    r, key, (a, b, result) = c.registers, _key(op), c.registers_of([*op.operands, *op.results])

    def ordered() -> None:
        x, y = r[a], r[b]
        r[result] = POISON if x is POISON or y is POISON else hash((key, x, y))

    def commutative() -> None:
        x, y = r[a], r[b]
        r[result] = POISON if x is POISON or y is POISON else hash((key, x + y, x ^ y))

    c.emit(commutative if op.name in _COMMUTATIVE else ordered)


def effect(c: Compiler, op: Operation, is_observable: bool = True) -> None:
    """An observable op goes on the trace, and its results also depend on its place there."""
    machine, r, key = c.machine, c.registers, _key(op)
    name = str(op.callee) if isinstance(op, func.CallOp) else op_name(op)
    inputs = list(free_values(op))
    operands, types = c.registers_of(inputs), [value.type for value in inputs]
    results = list(enumerate(zip(c.registers_of(op.results), op.result_types, strict=True)))

    spreads_poison = op.name.startswith(("arith.", "math."))

    def step() -> None:
        values, trace = tuple(machine.observe(r[x]) for x in operands), machine.state.trace
        if is_observable:
            trace.append(Event(name, key, values, types))
        for position, (number, type) in results:
            source = token(key, position, values, len(trace) if is_observable else 0)
            poisoned = spreads_poison and any(value is POISON for value in values)
            r[number] = POISON if poisoned else machine.invent(type, source, small=is_observable)

    c.emit(step)
