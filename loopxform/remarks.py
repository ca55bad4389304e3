"""What a pass did to each op, or why it did nothing."""

from collections.abc import Collection
from itertools import islice

from xdsl.dialects.builtin import FileLineColLoc, StringAttr, SymbolRefAttr, UnregisteredOp
from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue


def op_name(op: Operation) -> str:
    """The name that the user wrote, also of an unregistered op."""
    if isinstance(op, UnregisteredOp):
        return op.op_name.data.encode("unicode_escape").decode()
    return op.name


def name_of(value: SSAValue, otherwise: str = "an unnamed value") -> str:
    return f"%{value.name_hint}" if value.name_hint else otherwise


def names_of(values: Collection[SSAValue], most: int = 6) -> str:
    """The names of results and block arguments, or their positions."""
    names = [
        name_of(value, f"{'result' if isinstance(value, OpResult) else 'argument'} {value.index}")
        for value in islice(values, most)
        if isinstance(value, OpResult | BlockArgument)
    ]
    return ", ".join(names) + (f" and {len(values) - most} more" if len(values) > most else "")


def _enclosing_symbol(op: Operation) -> Operation:
    while (parent := op.parent_op()) is not None:
        op = parent
        if op.get_attr_or_prop("sym_name") is not None:
            break
    return op


class OpNamer:
    """Names ops as `@f: scf.for #2 (%i)`: the second `scf.for` in `@f`, as first seen."""

    def __init__(self) -> None:
        self._numbers: dict[Operation, int] = {}
        self._counts: dict[tuple[Operation, str], int] = {}

    def __call__(self, op: Operation) -> str:
        symbol = _enclosing_symbol(op)
        if op not in self._numbers:
            # An op that a rewrite made follows on from those of the input.
            for other in (op,) if (symbol, op_name(op)) in self._counts else symbol.walk():
                if other not in self._numbers and _enclosing_symbol(other) is symbol:
                    key = (symbol, op_name(other))
                    self._numbers[other] = self._counts[key] = self._counts.get(key, 0) + 1
        name = symbol.get_attr_or_prop("sym_name")
        # Printing the reference escapes whatever the name holds.
        text = str(SymbolRefAttr(name)) if isinstance(name, StringAttr) else "top level"
        text += f": {op_name(op)} #{self._numbers[op]}"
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

    def withdraw(self, op: Operation) -> None:
        """Say nothing of declining `op`, now or later."""
        if (line := self._refusals.get(op, -1)) >= 0:
            self._lines[line] = ""
        self._refusals[op] = -1

    def lines(self) -> list[str]:
        return [line for line in self._lines if line]
