"""Our side of isl: loads it when first needed, bounds its work, and writes expressions for it."""

from __future__ import annotations

import re
from collections.abc import Callable, Generator, Iterable
from contextlib import contextmanager
from typing import TYPE_CHECKING

from xdsl.utils.exceptions import PassFailedException

from ...ir.expressions import Atom, Compound, IndexExpr
from ...ir.refusal import Refusal

if TYPE_CHECKING:
    from islpy import BasicSet, Map, Set

BUDGET, BUDGET_FOR_A_DISTANCE = 3_000_000, 50_000
"""These count isl's operations, which do not depend on the machine."""

_FORMS = {"floordiv": "floor(({})/{})", "ceildiv": "ceil(({})/{})", "mod": "(({}) mod {})"}


class OverBudget(Exception):
    """The dependence analysis gave up, because it would take too long."""

    def __init__(self, why: str | None = None) -> None:
        why = why or f"needs more than {BUDGET:,} of isl's operations"
        super().__init__(f"the dependence analysis {why}")

    @property
    def refusal(self) -> Refusal:
        """A refusal with the same message, for a plan to return."""
        return Refusal(str(self), kind="limit")


class Solver:
    """All the work of one solver shares one budget."""

    def __init__(self, budget: int | None = None) -> None:
        try:
            import islpy
        except ImportError as error:
            message = "the dependence analysis needs islpy, which has no wheel for Windows; use WSL"
            raise PassFailedException(message) from error
        self.isl = islpy
        self._context = islpy.Context()
        self._context.set_max_operations(budget or BUDGET)
        self._maps: dict[str, Map] = {}

    @contextmanager
    def working(self) -> Generator[None]:
        try:
            yield
        except self.isl.Error:
            # Once the budget is spent every call fails, but not each says why.
            try:
                self.set("[x] : x > 0")
            except self.isl.Error:
                raise OverBudget from None
            raise

    def map(self, text: str) -> Map:
        if text not in self._maps:
            whole = f"[{', '.join(parameters_in(text))}] -> {{ {text} }}"
            self._maps[text] = self.isl.Map.read_from_str(self._context, whole)
        return self._maps[text]

    def adopt(self, relation: Map) -> Map:
        """Copy a relation from another solver."""
        return self.isl.Map.read_from_str(self._context, str(relation))

    def pairs(self, ours: int, theirs: int, condition: str) -> Map:
        """Return the pairs of tuples `x` and `y`, of the given lengths, that meet `condition`."""
        xs, ys = (", ".join(f"{v}{k}" for k in range(n)) for v, n in (("x", ours), ("y", theirs)))
        return self.map(f"[{xs}] -> [{ys}] : {condition}")

    def set(self, text: str) -> Set:
        return self.isl.Set.read_from_str(self._context, f"{{ {text} }}")

    def basic_set(self, text: str) -> BasicSet:
        return self.isl.BasicSet.read_from_str(self._context, text)


def parameters_in(text: str) -> list[str]:
    return sorted(set(re.findall(r"\bp\d+", text)))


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
