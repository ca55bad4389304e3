"""Bounds for the loops of a triangular nest in another order.

A *constraint* is a sum that is not negative. Each of its atoms is a variable to isl.
"""

from collections.abc import Iterable, Sequence

from xdsl.ir import SSAValue

from ...ir.expressions import Atom, IndexExpr
from .solver import Solver, all_of


class Projector:
    def __init__(self, constraints: Sequence[IndexExpr]) -> None:
        self._constraints, self._solver = constraints, Solver()
        self._atoms: list[Atom] = list(dict.fromkeys(x for c in constraints for x in c.terms))

    def _text(self, constraints: Iterable[IndexExpr]) -> str:
        names = {atom: f"v{k}" for k, atom in enumerate(self._atoms)}
        sums = (
            " + ".join([str(c.offset), *(f"{n}*{names[atom]}" for atom, n in c.terms.items())])
            for c in constraints
        )
        return f"{{ [{', '.join(names.values())}] : {all_of(f'{x} >= 0' for x in sums)} }}"

    def without(self, indices: Iterable[SSAValue]) -> list[IndexExpr]:
        """What the constraints imply of the other atoms."""
        kind, implied = self._solver.isl.dim_type.set, list[IndexExpr]()
        with self._solver.working():
            points = self._solver.basic_set(self._text(self._constraints))
            for index in indices:
                points = points.eliminate(kind, self._atoms.index(index), 1).remove_divs()
            for found in points.get_constraints():
                factors = (found.get_coefficient_val(kind, k) for k in range(len(self._atoms)))
                terms = dict(zip(self._atoms, (x.to_python() for x in factors), strict=True))
                offset = found.get_constant_val().to_python()
                implied.append(IndexExpr({x: n for x, n in terms.items() if n}, offset))
                if found.is_equality():
                    implied.append(implied[-1] * -1)
        return implied

    def implies(self, given: Iterable[IndexExpr], constraint: IndexExpr) -> bool:
        with self._solver.working():
            return self._solver.basic_set(self._text([*given, constraint * -1 - 1])).is_empty()
