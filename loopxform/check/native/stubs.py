"""Writes the MLIR functions through which a program and `runtime.c` exchange values."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    FunctionType,
    MemRefType,
    UnrankedMemRefType,
    VectorType,
)
from xdsl.ir import Attribute
from xdsl.utils.hints import isa

from ...ir.views import has_identity_layout
from ..running.state import Global
from ..running.values import Unsupported
from .arena import Ending
from .elements import SLOT, Element, element_of
from .extraction import Effect
from .memory_spaces import in_default_space

RETURN = 0
"""The key of the last event of a run, whose operands are the function's results."""
_BYTES = f"memref<{SLOT}xi8>"
_RUNTIME = {
    "stop": 4,
    "fetch": 2,
    "event": 1,
    "clear": 1,
    "record": 1,
    "record_memref": 1,
    "invent": 3,
    "overwrite": 4,
    "may_exit": 0,
}
"""The functions of `runtime.c`, with their numbers of arguments."""
_INVENTED_EXTENT = 8


def _listed(items: Sequence[object]) -> str:
    return ", ".join(map(str, items))


def _ranked(type: Attribute) -> Attribute:
    """Return the type that stands in for an unranked memref, and any other type as it is."""
    if isa(type, UnrankedMemRefType):
        return MemRefType(type.element_type, [DYNAMIC_INDEX])
    return type


class Stubs:
    def __init__(self, globals: Mapping[str, Global]) -> None:
        """The first slots of the arena hold `globals`, and the arguments come after them."""
        self._globals = {name: in_default_space(x.type) for name, x in globals.items()}
        self._numbers = count()
        self.open_globals = [k for k, x in globals.items() if x.is_public and not x.is_constant]
        self.tables: list[Element] = []
        """The types of the values that effects make up, each of which needs a table."""
        self._lines = [f"memref.global @lx_slot : {_BYTES}"]
        self._lines.append("memref.global @lx_one : memref<i8> = dense<1>")
        for name, arity in _RUNTIME.items():
            self._lines.append(f"func.func private @lx_{name}({_listed(['index'] * arity)})")

    def __str__(self) -> str:
        return "\n".join(self._lines)

    def define_global(self, function: str, name: str) -> None:
        type = self._globals[name]
        self._lines.append(f"func.func @{function}() -> {type} {{")
        self._lines.append(f"return {self._global(name)} : {type} }}")

    def define_fence(self, function: str, type: Attribute) -> None:
        """Define a function that multiplies by 1, which it loads from a global that may change."""
        lane = type.element_type if isa(type, VectorType) else type
        self._lines.append(f"func.func @{function}(%x: {type}) -> {type} {{")
        memory = self._value("memref.get_global @lx_one : memref<i8>")
        one = self._value(f"memref.load {memory}[] : memref<i8>")
        one = self._value(f"arith.sitofp {one} : i8 to {lane}")
        if lane != type:
            one = self._value(f"vector.broadcast {one} : {lane} to {type}")
        product = self._value(f"arith.mulf %x, {one} : {type}")
        self._lines.append(f"return {product} : {type} }}")

    def define_effect(self, function: str, effect: Effect, type: FunctionType) -> None:
        operands = [(f"%a{k}", x) for k, x in enumerate(type.inputs)]
        parameters = _listed([f"{name}: {x}" for name, x in operands])
        self._lines.append(
            f"func.func @{function}({parameters}) -> ({_listed(type.outputs.data)}) {{"
        )
        if effect.op == "cf.assert":
            self._lines.append("scf.if %a0 {} else {")
            self._call("event", effect.key)
            self._call("stop", Ending.ABORTED, 0, 0, 0)
            self._lines.append("} return }")
            return
        if effect.op != "vector.print":
            operands += [(self._global(x), self._globals[x]) for x in self.open_globals]
        self._event(effect.key, operands)
        self._call("may_exit")
        if effect.exits:
            self._call("stop", Ending.ABORTED, 0, 0, 0)
        for position, (name, each) in enumerate(operands):
            if isa(each, MemRefType | UnrankedMemRefType) and position not in effect.tensors:
                self._overwrite(name, each, always=False)
        results = [self._invent(x) for x in type.outputs]
        typed = f"{_listed(results)} : {_listed(type.outputs.data)}" if results else ""
        self._lines.append(f"return {typed} }}")

    def define_main(self, entries: Sequence[tuple[str, FunctionType]]) -> None:
        """Define `lx_main`, which calls the function at a given position in `entries`."""
        self._lines.append("func.func @lx_main(%entry: index) { scf.index_switch %entry")
        for number, (function, type) in enumerate(entries):
            self._lines.append(f"case {number} {{")
            slots = enumerate(type.inputs, len(self._globals))
            arguments = _listed([self._fetch(slot, x) for slot, x in slots])
            results = [(f"%r{k}", x) for k, x in enumerate(type.outputs)]
            defined = f"{_listed([name for name, _ in results])} = " if results else ""
            self._lines.append(f"{defined}func.call @{function}({arguments}) : {type}")
            self._event(RETURN, results)
            self._lines.append("scf.yield }")
        self._lines.append("default {} return }")

    def _value(self, op: str) -> str:
        name = f"%v{next(self._numbers)}"
        self._lines.append(f"{name} = {op}")
        return name

    def _constants(self, numbers: Sequence[int]) -> Iterator[str]:
        return (self._value(f"arith.constant {int(x)} : index") for x in numbers)

    def _call(self, name: str, *numbers: int) -> None:
        operands, types = list(self._constants(numbers)), ["index"] * len(numbers)
        self._lines.append(f"func.call @lx_{name}({_listed(operands)}) : ({_listed(types)}) -> ()")

    def _slot(self, type: object) -> str:
        """Return the operands and the type of a load or a store of `lx_slot`."""
        slot, (zero,) = self._value(f"memref.get_global @lx_slot : {_BYTES}"), self._constants([0])
        view = self._value(f"memref.view {slot}[{zero}][] : {_BYTES} to memref<{type}>")
        return f"{view}[] : memref<{type}>"

    def _cast(self, value: str, type: Attribute, to: Attribute) -> str:
        return value if type == to else self._value(f"memref.cast {value} : {type} to {to}")

    def _global(self, name: str) -> str:
        return self._fetch(list(self._globals).index(name), self._globals[name])

    def _fetch(self, slot: int, type: Attribute) -> str:
        stored = _ranked(type)
        size = 8 * (3 + 2 * len(stored.shape)) if isa(stored, MemRefType) else element_of(type).size
        self._call("fetch", slot, size)
        return self._cast(self._value(f"memref.load {self._slot(stored)}"), stored, type)

    def _store_memref(self, value: str, type: MemRefType | UnrankedMemRefType) -> Element:
        unranked = UnrankedMemRefType.from_type(type.element_type)
        self._lines.append(
            f"memref.store {self._cast(value, type, unranked)}, {self._slot(unranked)}"
        )
        return element_of(type.element_type)

    def _event(self, key: int, operands: Sequence[tuple[str, Attribute]]) -> None:
        self._call("event", key)
        for value, type in operands:
            if isa(type, MemRefType | UnrankedMemRefType):
                self._call("record_memref", self._store_memref(value, type).size)
            else:
                # A store leaves the padding of a type such as `i24` as it was.
                self._call("clear", size := element_of(type).size)
                self._lines.append(f"memref.store {value}, {self._slot(type)}")
                self._call("record", size)

    def _table(self, element: Element) -> tuple[int, int, int]:
        if element not in self.tables:
            self.tables.append(element)
        return self.tables.index(element), element.lane_size, element.size

    def _overwrite(self, value: str, type: MemRefType | UnrankedMemRefType, always: bool) -> None:
        self._call("overwrite", *self._table(self._store_memref(value, type)), always)

    def _invent(self, type: Attribute) -> str:
        if not isa(ranked := _ranked(type), MemRefType):
            self._call("invent", *self._table(element_of(type)))
            return self._value(f"memref.load {self._slot(type)}")
        if not has_identity_layout(ranked):
            raise Unsupported(f"--native cannot make up an external result of type {type}")
        extents = self._constants([_INVENTED_EXTENT] * ranked.get_shape().count(DYNAMIC_INDEX))
        buffer = self._value(f"memref.alloc({_listed(list(extents))}) : {ranked}")
        self._overwrite(buffer, ranked, always=True)
        return self._cast(buffer, ranked, type)
