"""Names the ops of a function, for remarks and for the `loop` option."""

from collections import Counter

from xdsl.dialects.builtin import FileLineColLoc, StringAttr, SymbolRefAttr
from xdsl.ir import Operation

from ..ir.names import name_of, op_name
from ..ir.traversal import enclosing_symbol, walk
from ..models.registry import is_loop
from .tracking import LoopMap


class OpNamer:
    """Names ops as in `@f: scf.for #2 (%i)`, which was the second loop of `@f` when first seen.

    Loops of all kinds are numbered together. Other ops are numbered separately for each op name.
    """

    def __init__(self) -> None:
        self.numbers = LoopMap[int]()
        self._counted: set[Operation] = set()

    def number(self, op: Operation) -> int | None:
        """Return the number of `op`, or None if a rewrite made it and it replaced no other op."""
        if (symbol := enclosing_symbol(op)) not in self._counted:
            self._counted.add(symbol)
            counts = Counter[str]()
            for other in walk(symbol):
                if other is not symbol and enclosing_symbol(other) is symbol:
                    kind = "loop" if is_loop(other) else op_name(other)
                    counts[kind] += 1
                    self.numbers[other] = counts[kind]
        return self.numbers.get(op)

    def __call__(self, op: Operation) -> str:
        if op.regions and isinstance(own := op.get_attr_or_prop("sym_name"), StringAttr):
            return str(SymbolRefAttr(own))
        symbol, number = enclosing_symbol(op), self.number(op)
        name = symbol.get_attr_or_prop("sym_name")
        # Printing the reference escapes whatever the name holds.
        text = str(SymbolRefAttr(name)) if isinstance(name, StringAttr) else "top level"
        if symbol is op:
            return f"{text}: {op_name(op)}"
        text += f": {op_name(op)} #{number}" if number else f": a new {op_name(op)}"
        entry = op.regions[0].first_block if op.regions else None
        if entry is not None and entry.args and entry.args[0].name_hint:
            text += f" ({name_of(entry.args[0])})"
        if isinstance(op.location, FileLineColLoc):
            text += f" at {op.location}"
        return text
