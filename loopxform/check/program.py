"""One version of a module, ready to run."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from xdsl.dialects import func
from xdsl.dialects.builtin import MemRefType, ModuleOp, SymbolRefAttr, UnrankedMemRefType
from xdsl.ir import Attribute, Block, Operation, Region
from xdsl.traits import SymbolTable
from xdsl.utils.hints import isa

from ..ir.names import name_of
from .compiler import Compiler, Function, Semantics
from .machine import Machine, Overflow, State
from .semantics import semantics_of
from .values import Aborted, OutOfFuel, Stop, Value, width_or_none

TOP_LEVEL = "top level"


@dataclass(frozen=True)
class Inputs:
    """Per argument: an integer, a memref's shape, or None. The seed gives all else."""

    values: tuple[int | tuple[int, ...] | None, ...]
    seed: int


@dataclass(frozen=True)
class Entry:
    """A function, or the ops that stand outside any."""

    region: Region
    names: Sequence[str]
    argument_types: Sequence[Attribute]
    result_types: Sequence[Attribute]
    is_private: bool = False


@dataclass(frozen=True)
class Run:
    results: Sequence[Value]
    state: State
    ops: int
    stop: Stop | None

    @property
    def is_complete(self) -> bool:
        return self.stop is None or isinstance(self.stop, Aborted)


def _entries(module: ModuleOp, prefix: str = "") -> Iterator[tuple[str, Entry]]:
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
            yield (
                f"{prefix}{SymbolRefAttr(op.sym_name)}",
                Entry(op.body, names, entry.arg_types, outputs, is_private),
            )
    if not all(map(_is_definition, module.ops)):
        yield prefix + TOP_LEVEL, Entry(module.body, (), (), ())


def _is_definition(op: Operation) -> bool:
    return isinstance(op, ModuleOp) or op.get_attr_or_prop("sym_name") is not None


def _semantics(op: Operation) -> Semantics:
    return _nothing if _is_definition(op) else semantics_of(op)


def _nothing(compiler: Compiler, op: Operation) -> None:
    """At the top level, a function is defined and not run."""


def statements(region: Region) -> Iterator[Operation]:
    """The ops that running `region` may reach, calls aside."""
    blocks: Sequence[Block] = region.blocks
    return (x for block in blocks for op in block.ops if not _is_definition(op) for x in op.walk())


class Program:
    def __init__(self, module: ModuleOp, overflow: Overflow) -> None:
        self.entries = dict(_entries(module))
        self._machine = Machine(overflow)
        self._function = cache(self._compile)

    def _compile(self, region: Region) -> Function:
        return Function(region, Compiler(self._machine, _semantics, self._callee))

    def _body_of(self, call: Operation) -> Region | None:
        assert isinstance(call, func.CallOp)
        callee = SymbolTable.lookup_symbol(call, call.callee)
        return callee.body if isinstance(callee, func.FuncOp) and callee.body.blocks else None

    def _callee(self, call: Operation) -> Callable[..., list[Value]] | None:
        if (body := self._body_of(call)) is None:
            return None
        # Compiled on the first call, so that recursion needs no special case.
        return lambda *arguments: self._function(body)(*arguments)

    def reachable(self, name: str) -> list[Operation]:
        """The ops of an entry, and of the functions that it may call."""
        regions, ops = [self.entries[name].region], list[Operation]()
        for region in regions:
            own = list(statements(region))
            bodies = (self._body_of(op) for op in own if isinstance(op, func.CallOp))
            regions += [body for body in dict.fromkeys(bodies) if body and body not in regions]
            ops += own
        return ops

    def run(self, name: str, inputs: Inputs, fuel: int, names: Sequence[str] | None = None) -> Run:
        """`names` are those of the arguments in the original, which another version may lack."""
        entry, machine = self.entries[name], self._machine
        machine.state, machine.fuel = State(inputs.seed), fuel
        arguments: list[Value] = []
        given = zip(names or entry.names, entry.argument_types, inputs.values, strict=True)
        for position, (label, type, value) in enumerate(given):
            if isa(type, MemRefType | UnrankedMemRefType) and isinstance(value, tuple):
                arguments.append(machine.shared_buffer(label, value, type.element_type))
            else:
                arguments.append(
                    value if width_or_none(type) else machine.invent(type, position, False)
                )
        results, stop = list[Value](), None
        try:
            results = list(map(machine.observe, self._function(entry.region)(*arguments)))
        except RecursionError:
            stop = OutOfFuel()
        except Stop as reason:
            stop = reason
        return Run(results, machine.state, fuel - machine.fuel, stop)
