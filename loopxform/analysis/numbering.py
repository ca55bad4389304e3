"""How remarks and options name one op of a function."""

from collections import Counter
from collections.abc import Iterable

from xdsl.dialects.builtin import FileLineColLoc, StringAttr, SymbolRefAttr
from xdsl.ir import Block, Operation

from ..ir.names import name_of, op_name
from ..ir.traversal import walk
from ..models.registry import is_loop


def enclosing_symbol(op: Operation) -> Operation:
    while (parent := op.parent_op()) is not None:
        op = parent
        if op.get_attr_or_prop("sym_name") is not None:
            break
    return op


def _identities(op: Operation) -> list[Operation | Block]:
    """A loop that is lowered gives its body to a new op, and is still the same loop."""
    bodies = [region.first_block for region in op.regions if is_loop(op)]
    return [op, *filter(None, bodies)]


class LoopSet:
    """A set of ops, in which a loop stays when it is lowered."""

    def __init__(self, ops: Iterable[Operation] = ()) -> None:
        self._members: set[Operation | Block] = set()
        self.update(ops)

    def update(self, ops: Iterable[Operation]) -> None:
        for op in ops:
            self._members.update(_identities(op))

    def discard(self, op: Operation) -> None:
        self._members.difference_update(_identities(op))

    def __contains__(self, op: object) -> bool:
        if not self._members or not isinstance(op, Operation):
            return False
        return not self._members.isdisjoint(_identities(op))


class OpNamer:
    """Names ops as `@f: scf.for #2 (%i)`: the second loop in `@f`, as first seen.

    Loops of all kinds share one count. Other ops are counted by name.
    """

    def __init__(self) -> None:
        self._numbers: dict[Operation | Block, int] = {}
        self._counted: set[Operation] = set()

    def number(self, op: Operation) -> int | None:
        """None for an op that a rewrite made, unless it took the place of another."""
        if (symbol := enclosing_symbol(op)) not in self._counted:
            self._counted.add(symbol)
            counts = Counter[str]()
            for other in walk(symbol):
                if other is not symbol and enclosing_symbol(other) is symbol:
                    kind = "loop" if is_loop(other) else op_name(other)
                    counts[kind] += 1
                    self._numbers.update(dict.fromkeys(_identities(other), counts[kind]))
        return next(filter(None, map(self._numbers.get, _identities(op))), None)

    def inherit(self, new: Operation, old: Operation) -> None:
        """`old` was named before the rewrite."""
        if number := next(filter(None, map(self._numbers.get, _identities(old))), None):
            self._numbers.update(dict.fromkeys(_identities(new), number))

    def __call__(self, op: Operation) -> str:
        if op.regions and isinstance(own := op.get_attr_or_prop("sym_name"), StringAttr):
            return str(SymbolRefAttr(own))
        symbol, number = enclosing_symbol(op), self.number(op)
        if number is not None:
            self._numbers[op] = number
        name = symbol.get_attr_or_prop("sym_name")
        # Printing the reference escapes whatever the name holds.
        text = str(SymbolRefAttr(name)) if isinstance(name, StringAttr) else "top level"
        text += f": {op_name(op)} #{number}" if number else f": a new {op_name(op)}"
        entry = op.regions[0].first_block if op.regions else None
        if entry is not None and entry.args and entry.args[0].name_hint:
            text += f" ({name_of(entry.args[0])})"
        if isinstance(op.location, FileLineColLoc):
            text += f" at {op.location}"
        return text
