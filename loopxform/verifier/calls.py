"""Checks calls. xDSL's own check searches the whole module for each callee, and stops searching at
an unregistered op.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from xdsl.dialects.builtin import FunctionType, StringAttr, SymbolRefAttr, UnregisteredOp
from xdsl.ir import Operation, OpTraits
from xdsl.irdl import IRDLOperation, OpDef
from xdsl.traits import SymbolTable

from ..ir.names import op_name
from ..ir.properties import properties_of

_CALLEES = {"func.call": "func.func", "llvm.call": "llvm.func"}


def is_call(op: Operation) -> bool:
    return op.name in _CALLEES


@cache
def _without_lookup(kind: type[IRDLOperation]) -> OpDef:
    return replace(kind.get_irdl_definition(), traits=OpTraits(tuple))


class Calls:
    """Looks up callees, and caches the symbol tables. Make a new one after the symbols change."""

    def __init__(self) -> None:
        self._tables: dict[Operation, dict[str, Operation]] = {}

    def fault(self, call: Operation) -> str | None:
        assert isinstance(call, IRDLOperation)
        _without_lookup(type(call)).verify(call)
        if not isinstance(name := properties_of(call).get("callee"), SymbolRefAttr):
            return None
        if (callee := self.lookup(call, name)) is None:
            return f"'{name}' could not be found in the symbol table"
        if op_name(callee) != _CALLEES[call.name]:
            return f"'{name}' is not a {_CALLEES[call.name]}"
        wanted = callee.get_attr_or_prop("function_type")
        given = FunctionType.from_lists(call.operand_types, call.result_types)
        if isinstance(wanted, FunctionType) and wanted != given:
            return f"'{name}' has the type {wanted}, but is called as {given}"
        return None

    def lookup(self, user: Operation, name: SymbolRefAttr) -> Operation | None:
        for table in _possible_tables(user):
            found: Operation | None = table
            for part in (name.root_reference, *name.nested_references):
                found = found and self._symbols(found).get(part.data)
            if found is not None:
                return found
        return None

    def _symbols(self, table: Operation) -> dict[str, Operation]:
        if table not in self._tables:
            ops = (op for region in table.regions for block in region.blocks for op in block.ops)
            self._tables[table] = {
                name.data: op
                for op in ops
                if isinstance(name := op.get_attr_or_prop("sym_name"), StringAttr)
            }
        return self._tables[table]


def _possible_tables(user: Operation) -> Iterator[Operation]:
    """Yield the nearest symbol table, after any unregistered ops inside it, which may be tables."""
    op = user
    while (op := op.parent_op()) is not None:
        if op.has_trait(SymbolTable, value_if_unregistered=True):
            yield op
            if not isinstance(op, UnregisteredOp):
                return
