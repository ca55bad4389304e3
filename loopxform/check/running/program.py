"""One version of a module, ready to run."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

from xdsl.dialects import func
from xdsl.dialects.builtin import (
    MemRefType,
    ModuleOp,
    StringAttr,
    SymbolRefAttr,
    TensorType,
    UnrankedMemRefType,
)
from xdsl.ir import Attribute, Block, Operation, Region
from xdsl.utils.hints import isa

from ...ir.names import name_of, op_name
from ...verifier.calls import Calls
from ..generating.inputs import Inputs
from ..semantics import semantics_of
from ..semantics.constants import global_of
from ..semantics.control import ends_the_program
from ..semantics.loops import PARALLEL_LOOPS
from ..semantics.memref import global_name
from .compiler import Compiler, Function, Semantics
from .costs import Costs
from .machine import Machine, Overflow
from .memory import Cells
from .state import Global, State
from .tensors import Tensor
from .values import Aborted, OutOfFuel, Stop, Value, token, width_or_none

TOP_LEVEL = "top level"


@dataclass(frozen=True)
class Entry:
    """A function, or the ops of a module that are outside any function."""

    region: Region
    names: Sequence[str]
    argument_types: Sequence[Attribute]
    result_types: Sequence[Attribute]
    is_private: bool = False
    unaliased: frozenset[int] = frozenset()
    """The arguments that are marked `llvm.noalias`."""


@dataclass(frozen=True)
class Run:
    results: Sequence[Value]
    state: State
    ops: int
    stop: Stop | None

    @property
    def is_complete(self) -> bool:
        return self.stop is None or isinstance(self.stop, Aborted)


def _entries(module: ModuleOp, prefix: str = "") -> Iterator[tuple[str, Entry | Operation]]:
    """Yield each function by name.

    Code that cannot be run, such as an `llvm.func`, is yielded as its op.
    """
    for number, op in enumerate(module.ops):
        if isinstance(op, ModuleOp):
            name = SymbolRefAttr(op.sym_name) if op.sym_name else f"module {number}"
            yield from _entries(op, f"{prefix}{name}::")
        elif isinstance(op, func.FuncOp) and (entry := op.body.first_block):
            names = [name_of(argument, f"argument {argument.index}") for argument in entry.args]
            if len(set(names)) < len(names):
                names = [f"argument {position}" for position in range(len(names))]
            is_private = op.sym_visibility is not None and op.sym_visibility.data == "private"
            outputs = op.function_type.outputs.data
            marks = enumerate(op.arg_attrs or ())
            unaliased = frozenset(position for position, x in marks if "llvm.noalias" in x.data)
            yield (
                f"{prefix}{SymbolRefAttr(op.sym_name)}",
                Entry(op.body, names, entry.arg_types, outputs, is_private, unaliased),
            )
        elif op_name(op).startswith("transform."):
            # A transform script says how to compile the program, and is not part of it.
            continue
        elif _is_definition(op) and any(region.blocks for region in op.regions):
            yield f"{prefix}{_symbol(op)}", op
    if not all(map(_is_definition, module.ops)):
        yield prefix + TOP_LEVEL, Entry(module.body, (), (), ())


def _symbol(op: Operation) -> SymbolRefAttr:
    name = op.get_attr_or_prop("sym_name")
    return SymbolRefAttr(name if isinstance(name, StringAttr) else str(name))


def _is_definition(op: Operation) -> bool:
    return isinstance(op, ModuleOp) or op.get_attr_or_prop("sym_name") is not None


def _semantics(op: Operation) -> Semantics:
    return _nothing if _is_definition(op) else semantics_of(op)


def _nothing(compiler: Compiler, op: Operation) -> None:
    """Emit nothing, as a function or a global at the top level is only defined there."""


def statements(region: Region) -> Iterator[Operation]:
    """Return the ops that running `region` may execute, without following calls."""
    blocks: Sequence[Block] = region.blocks
    return (x for block in blocks for op in block.ops if not _is_definition(op) for x in op.walk())


class Program:
    def __init__(self, module: ModuleOp, overflow: Overflow) -> None:
        found = dict(_entries(module))
        self.entries = {name: x for name, x in found.items() if isinstance(x, Entry)}
        self.foreign = {name: x for name, x in found.items() if isinstance(x, Operation)}
        ops = list(module.walk())
        self._global_ops = [op for op in ops if op_name(op) == "memref.global"]
        is_parallel = any(op.name in PARALLEL_LOOPS for op in ops)
        self._machine = cache(partial(Machine, overflow, is_parallel))
        self._symbols, self._costs = Calls(), Costs(self._body_of)
        self._function, self.globals = cache(self._compile), cache(self._read_globals)

    def _read_globals(self, ieee: bool) -> dict[str, Global]:
        found = {global_name(op, _symbol(op)): global_of(op, ieee) for op in self._global_ops}
        return {name: definition for name, definition in found.items() if definition}

    def _compile(self, region: Region, machine: Machine) -> Function:
        def callee(call: Operation) -> Callable[..., list[Value]] | None:
            if (body := self._body_of(call)) is None:
                return None
            # Compiled on the first call, so that recursion needs no special case.
            return lambda *arguments: self._function(body, machine)(*arguments)

        return Function(region, Compiler(machine, _semantics, callee, self._costs.least_ops))

    def _body_of(self, call: Operation) -> Region | None:
        assert isinstance(call, func.CallOp)
        callee = self._symbols.lookup(call, call.callee)
        return callee.body if isinstance(callee, func.FuncOp) and callee.body.blocks else None

    def reachable(self, name: str) -> list[Operation]:
        """Return the ops of the function `name`, and of the functions that it may call."""
        regions, ops = [self.entries[name].region], list[Operation]()
        for region in regions:
            own = list(statements(region))
            bodies = (self._body_of(op) for op in own if isinstance(op, func.CallOp))
            regions += [body for body in dict.fromkeys(bodies) if body and body not in regions]
            ops += own
        return ops

    def least_ops(self, name: str) -> int:
        """Return the fuel that every run of the function `name` needs."""
        if any(map(ends_the_program, self.reachable(name))):
            return 0
        return self._costs.least_ops(self.entries[name].region)

    def run(self, name: str, inputs: Inputs, fuel: int, names: Sequence[str] | None = None) -> Run:
        """Run the function `name`.

        `names` are the names of its arguments in the original, which another version may have lost.
        """
        entry, machine = self.entries[name], self._machine(inputs.ieee, inputs.unrounded)
        machine.state, machine.fuel = State(inputs, self.globals(inputs.ieee)), fuel
        results, stop = list[Value](), None
        try:
            arguments = _arguments(machine.state, names or entry.names, entry.argument_types)
            returned = self._function(entry.region, machine)(*arguments)
            results = list(map(machine.observe, returned))
        except RecursionError:
            stop, machine.state.longest_loop = OutOfFuel(), sys.maxsize
        except Stop as reason:
            stop = reason
        return Run(results, machine.state, fuel - machine.fuel, stop)


def _arguments(state: State, names: Sequence[str], types: Sequence[Attribute]) -> list[Value]:
    arguments: list[Value] = []
    guests = {overlap.position: overlap for overlap in state.inputs.overlaps}
    lengths = {x.position: x for x in state.inputs.lengths}
    given = zip(names, types, state.inputs.values, strict=True)
    for position, (name, type, value) in enumerate(given):
        if isa(type, MemRefType | UnrankedMemRefType) and isinstance(value, tuple):
            view = state.outside_memory(name, type, value)
            if held := lengths.get(position):
                view.buffer.cells = Cells(held.at, token(held))
            if overlap := guests.get(position):
                host = state.views.get(overlap.host) or state.global_memory(overlap.host)
                # The offset stays what the type says: it is the base address that moves.
                start = host.base
                if overlap.side:
                    start = host.ends[overlap.side > 0] - view.ends[overlap.side < 0]
                view.buffer, view.base = host.buffer, start + overlap.shift
                view.offset += view.base
            arguments.append(view)
        elif isa(type, TensorType) and isinstance(value, tuple):
            arguments.append(Tensor.of(state.outside_memory(name, type, value)))
        else:
            arguments.append(value if width_or_none(type) else state.invent(type, position))
    return arguments
