"""What a pass did to each op, or why it did nothing."""

from collections import Counter

from xdsl.dialects.builtin import FileLineColLoc, StringAttr, SymbolRefAttr
from xdsl.ir import Block, Operation

from .models.registry import is_loop
from .names import name_of, op_name


def _enclosing_symbol(op: Operation) -> Operation:
    while (parent := op.parent_op()) is not None:
        op = parent
        if op.get_attr_or_prop("sym_name") is not None:
            break
    return op


def _identities(op: Operation) -> list[Operation | Block]:
    """A loop that is lowered gives its body to a new op, and is still the same loop."""
    bodies = [region.first_block for region in op.regions if is_loop(op)]
    return [op, *filter(None, bodies)]


class OpNamer:
    """Names ops as `@f: scf.for #2 (%i)`: the second loop in `@f`, as first seen.

    Loops of all kinds share one count. Other ops are counted by name.
    """

    def __init__(self) -> None:
        self._numbers: dict[Operation | Block, int] = {}
        self._counted: set[Operation] = set()

    def number(self, op: Operation) -> int | None:
        """None for an op that a rewrite made, unless it took the place of another."""
        if (symbol := _enclosing_symbol(op)) not in self._counted:
            self._counted.add(symbol)
            counts = Counter[str]()
            for other in symbol.walk():
                if other is not symbol and _enclosing_symbol(other) is symbol:
                    kind = "loop" if is_loop(other) else op_name(other)
                    counts[kind] += 1
                    self._numbers.update(dict.fromkeys(_identities(other), counts[kind]))
        return next(filter(None, map(self._numbers.get, _identities(op))), None)

    def inherit(self, new: Operation, old: Operation) -> None:
        """`old` was named before the rewrite."""
        if old in self._numbers:
            self._numbers.update(dict.fromkeys(_identities(new), self._numbers[old]))

    def __call__(self, op: Operation) -> str:
        symbol, number = _enclosing_symbol(op), self.number(op)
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


class Remarks:
    """Collects the remarks of patterns. The driver retries ops, so each refusal is kept once."""

    def __init__(self) -> None:
        self._name = OpNamer()
        self._lines: list[str] = []
        self._refusals: dict[Operation, int] = {}

    def done(self, op: Operation, message: str) -> None:
        """Record a rewrite, ahead of making it. It supersedes an earlier refusal of `op`."""
        if op in self._refusals:
            self.withdraw(op)
        self._lines.append(f"{self._name(op)}: {message}")

    def declined(self, op: Operation, reason: str) -> None:
        if op not in self._refusals:
            self._refusals[op] = len(self._lines)
            self._lines.append(f"{self._name(op)}: {reason}")

    def replaced(self, old: Operation, new: Operation) -> None:
        """Call `new` by the number of `old`, which was reported as done."""
        self._name.inherit(new, old)

    def withdraw(self, op: Operation) -> None:
        """Say nothing of declining `op`, now or later."""
        if (line := self._refusals.get(op, -1)) >= 0:
            self._lines[line] = ""
        self._refusals[op] = -1

    def lines(self) -> list[str]:
        return [line for line in self._lines if line]
