"""Branches, calls and assertions."""

from collections.abc import Callable

from xdsl.dialects import affine, cf, func, scf
from xdsl.ir import Operation

from ...ir.affine_maps import constraints_of
from ..running.compiler import Compiler, Semantics
from ..running.state import Event
from ..running.values import Aborted, Value
from .affine import evaluate
from .opaque import effect

_EXITS = ("@abort", "@exit", "@_exit", "@_Exit", "@quick_exit")
"""The functions of the C library that never return."""


def calls_exit(op: Operation) -> bool:
    return isinstance(op, func.CallOp) and str(op.callee) in _EXITS


def ends_the_program(op: Operation) -> bool:
    """Return whether `op` is an assertion, which may end the program, or a call that does."""
    return isinstance(op, cf.AssertOp) or calls_exit(op)


def _branch(c: Compiler, op: Operation, choose: Callable[[], int]) -> None:
    r, results = c.registers, c.registers_of(op.results)
    runs = [
        c.region(region, frees_stack=op.name == "memref.alloca_scope").run for region in op.regions
    ]
    blocks = [region.first_block for region in op.regions]

    def step() -> None:
        chosen = choose()
        if (block := blocks[chosen]) is not None:
            c.machine.state.entered.add(block)
        for number, value in zip(results, runs[chosen](), strict=True):
            r[number] = value

    c.emit(step)


def _if(c: Compiler, op: Operation) -> None:
    r, condition = c.registers, c.register(op.operands[0])
    _branch(c, op, lambda: 0 if r[condition] else 1)


def _affine_if(c: Compiler, op: Operation) -> None:
    assert isinstance(op, affine.IfOp)
    constraints, equalities = constraints_of(op)
    r, tests = c.registers, list(zip(evaluate(c, constraints), equalities, strict=True))
    _branch(c, op, lambda: 0 if all(r[x] == 0 if eq else r[x] >= 0 for x, eq in tests) else 1)


def _index_switch(c: Compiler, op: Operation) -> None:
    assert isinstance(op, scf.IndexSwitchOp)
    r, selector = c.registers, c.register(op.arg)
    regions = {label: number for number, label in enumerate(op.cases.get_values(), 1)}
    # The `or` tests the selector, which raises `Undefined` if it is poison.
    _branch(c, op, lambda: regions.get(r[selector] or 0, 0))


def _once(c: Compiler, op: Operation) -> None:
    _branch(c, op, lambda: 0)


def _call(c: Compiler, op: Operation) -> None:
    if (callee := c.callee(op)) is None:
        effect(c, op, returns=not ends_the_program(op))
    else:
        c.define(op, callee)


def _assert(c: Compiler, op: Operation) -> None:
    assert isinstance(op, cf.AssertOp)

    def compute(holds: Value) -> list[Value]:
        if not holds:
            c.machine.state.trace.append(Event(f"a failing cf.assert {op.msg}", 0, (), ()))
            raise Aborted
        return []

    c.define(op, compute)


SEMANTICS: dict[str, Semantics] = {
    "scf.if": _if,
    "affine.if": _affine_if,
    "scf.index_switch": _index_switch,
    "scf.execute_region": _once,
    "memref.alloca_scope": _once,
    "func.call": _call,
    "cf.assert": _assert,
}
