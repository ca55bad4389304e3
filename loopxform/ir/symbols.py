"""Finds the function or the global that an op refers to, in constant time."""

from weakref import WeakKeyDictionary, WeakValueDictionary

from xdsl.dialects.builtin import StringAttr, SymbolRefAttr
from xdsl.ir import Block, Operation
from xdsl.traits import SymbolTable

from .names import op_name

_TABLES = WeakKeyDictionary[Block, WeakValueDictionary[str, Operation]]()
"""xDSL's own lookup scans the whole module. Each entry here is checked before it is used."""


def _name_of(op: Operation) -> str | None:
    name = op.get_attr_or_prop("sym_name")
    return name.data if isinstance(name, StringAttr) else None


def symbol_of(user: Operation, attribute: str) -> Operation | None:
    """Return the op that the reference in `attribute` names, if it is in the nearest module."""
    reference, block = user.get_attr_or_prop(attribute), user.parent
    # An unregistered op may be a symbol table, so nothing is looked up through one.
    while block and (owner := block.parent_op()) and not owner.has_trait(SymbolTable):
        block = owner.parent
    if (
        block is None
        or not isinstance(reference, SymbolRefAttr)
        or reference.nested_references.data
    ):
        return None
    name = reference.root_reference.data
    found = _TABLES.get(block, dict[str, Operation]()).get(name)
    if found is None or found.parent is not block or _name_of(found) != name:
        named = {key: op for op in block.ops if (key := _name_of(op))}
        _TABLES[block], found = WeakValueDictionary(named), named.get(name)
    return found


def callee_of(call: Operation) -> Operation | None:
    """Return the `func.func` that `call` runs, unless the linker could replace it."""
    callee = symbol_of(call, "callee")
    if callee is None or callee.name != "func.func":
        return None
    linkage = str(callee.get_attr_or_prop("llvm.linkage"))
    return None if "weak" in linkage or "linkonce" in linkage else callee


def is_constant_global(op: Operation) -> bool:
    """Return whether `op` is a `memref.get_global` of a global that nothing may write."""
    symbol = symbol_of(op, "name") if op_name(op) == "memref.get_global" else None
    return symbol is not None and symbol.get_attr_or_prop("constant") is not None
