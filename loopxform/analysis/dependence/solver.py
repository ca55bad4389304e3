"""Our side of isl: loads it when first needed, bounds its work, and writes expressions for it."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable
from contextlib import contextmanager
from typing import TYPE_CHECKING

from xdsl.utils.exceptions import PassFailedException

from ...ir.expressions import Atom, Compound, IndexExpr

if TYPE_CHECKING:
    from islpy import BasicSet, Map

BUDGET = 3_000_000
"""In isl's operations, which do not depend on the machine."""

_FORMS = {"floordiv": "floor(({})/{})", "ceildiv": "ceil(({})/{})", "mod": "(({}) mod {})"}


class OverBudget(Exception):
    """The dependence analysis gave up."""

    def __init__(self) -> None:
        super().__init__(f"the dependence analysis needs more than {BUDGET:,} of isl's operations")


class Solver:
    """All that one solver does shares one budget."""

    def __init__(self) -> None:
        try:
            import islpy
        except ImportError as error:
            message = "the dependence analysis needs islpy, which has no wheel for Windows; use WSL"
            raise PassFailedException(message) from error
        self.isl = islpy
        self._context = islpy.Context()
        self._context.set_max_operations(BUDGET)

    @contextmanager
    def working(self) -> Generator[None]:
        try:
            yield
        except self.isl.Error:
            # Once the budget is spent every call fails, but not each says why.
            try:
                self.basic_set("{ [x] : x > 0 }")
            except self.isl.Error:
                raise OverBudget from None
            raise

    def map(self, text: str) -> Map:
        return self.isl.Map.read_from_str(self._context, text)

    def basic_set(self, text: str) -> BasicSet:
        return self.isl.BasicSet.read_from_str(self._context, text)


def text_of(index: IndexExpr, name: Callable[[Atom], str | None]) -> str | None:
    """None if it is not affine in the atoms that have a name."""
    terms = [str(index.offset)]
    for atom, coefficient in index.terms.items():
        if (text := _compound(atom, name) or name(atom)) is None:
            return None
        terms.append(f"{coefficient}*{text}")
    return " + ".join(terms)


def _compound(atom: Atom, name: Callable[[Atom], str | None]) -> str | None:
    if not isinstance(atom, Compound) or atom.kind == "product":
        return None
    operands = [text for x in atom.operands if (text := text_of(x, name))]
    if len(operands) < len(atom.operands):
        return None
    if atom.kind in ("min", "max"):
        return f"({atom.kind}({', '.join(operands)}))"
    divisor = atom.operands[1].constant or 0
    return f"({_FORMS[atom.kind].format(operands[0], divisor)})" if divisor > 0 else None


def all_of(conditions: Iterable[str]) -> str:
    return "(" + (" and ".join(conditions) or "true") + ")"


def any_of(conditions: Iterable[str]) -> str:
    return "(" + (" or ".join(conditions) or "false") + ")"


def precedes(first: Iterable[object], second: Iterable[object]) -> str:
    """That one tuple is lexicographically less than another, within the shorter."""
    pairs = list(zip(first, second, strict=False))
    return any_of(
        all_of([*(f"{a} = {b}" for a, b in pairs[:k]), "{} < {}".format(*pairs[k])])
        for k in range(len(pairs))
    )
