"""Reads subscripts that multiply or divide by a run-time size, which is not affine.

    A[i * m + j]          is read as A[i][j], if 0 <= j < m
    A[k / m][k % m]       is read as A[k]

Either reading holds only among accesses that use the same `m`.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from xdsl.ir import Operation, OpResult, SSAValue

from ...ir.affine_maps import inner_basis
from ...ir.arithmetic import expression_of
from ...ir.expressions import Atom, Compound, Index, IndexExpr
from ...ir.integers import INDEX, constant_of
from ...ir.names import op_name
from ...ir.traversal import is_defined_in
from ...models import loop_of
from ...models.ranges import Ranges

_DEPTH, _MOST_ATOMS, _NEAR, _MOST_FACTOR = 8, 100, 8, 1 << 14
_REMAINDERS = {"arith.divsi": "arith.remsi", "arith.divui": "arith.remui"}


class Reshaped(NamedTuple):
    subscripts: tuple[IndexExpr, ...]
    sizes: tuple[IndexExpr, ...]
    how: str


def reshaped(op: Operation, subscripts: Sequence[Index], known: Ranges) -> Reshaped | None:
    """Return an affine reading of the subscripts of a scalar access, if they have one."""
    if len(subscripts) != 1:
        return _joined(subscripts, known)
    if found := _split(known.exact(subscripts[0]), known.is_never_negative):
        return found
    nest = _FullNest(op)
    flat = nest.expanded(subscripts[0])
    is_exact = not flat.is_linear and nest.cannot_wrap(flat)
    return _split(flat, nest.is_never_negative) if is_exact else None


def _joined(subscripts: Sequence[Index], known: Ranges) -> Reshaped | None:
    ops = [x.op for x in subscripts if isinstance(x, OpResult)]
    if not ops or len(ops) < len(subscripts):
        return None
    first, sizes = ops[0], list[Index]()
    if op_name(first) == "affine.delinearize_index" and list(first.results) == list(subscripts):
        sizes += inner_basis(first, len(subscripts))
    elif [op_name(x) for x in ops[1:]] == [_REMAINDERS.get(op_name(first))]:
        sizes += first.operands[1:] if first.operands[:] == ops[1].operands[:] else ()
    if all(not isinstance(size, IndexExpr) and constant_of(size) is not None for size in sizes):
        return None
    return Reshaped(
        (known.exact(first.operands[0]),), tuple(map(known.exact, sizes)), op_name(first)
    )


def _split(flat: IndexExpr, is_natural: Callable[[IndexExpr], bool]) -> Reshaped | None:
    products = (x for x in flat.atoms() if isinstance(x, Compound) and x.kind == "product")
    for size in dict.fromkeys(x for product in products for x in reversed(product.operands)):
        row, column = _divided(flat, size)
        if is_natural(column) and is_natural(size - column - 1):
            outer = _split(row, is_natural) or Reshaped((row,), (), "split")
            return Reshaped((*outer.subscripts, column), (*outer.sizes, size), "split")
    return None


def _divided(index: IndexExpr, size: IndexExpr) -> tuple[IndexExpr, IndexExpr]:
    """Return a quotient and a rest, for which `index` equals `quotient * size + rest`."""
    if index == size:
        return IndexExpr.of(1), IndexExpr.of(0)
    quotients, rests = list[Index](), list[Index]([index.offset])
    for atom, factor in index.terms.items():
        quotient = IndexExpr.of(1) if atom == size.atom else None
        if isinstance(atom, Compound) and atom.kind == "product":
            for a, b in (atom.operands, atom.operands[::-1]):
                part, rest = _divided(a, size)
                quotient = quotient or (part * b if rest.constant == 0 else None)
        (rests if quotient is None else quotients).append((quotient or IndexExpr.of(atom)) * factor)
    return IndexExpr.sum(quotients), IndexExpr.sum(rests)


class _FullNest:
    """The loops around an op that run it in every iteration, from about 0 to about a size.

    Front ends often leave out `overflow<nsw>`. But `i * m + j` is about the number of times that
    the op has run, so it cannot wrap in a program that ends.
    """

    def __init__(self, op: Operation) -> None:
        self._ends: dict[Atom, tuple[IndexExpr, IndexExpr]] = {}
        self._sizes: dict[Atom, Atom] = {}
        """The size that bounds each index. Each size is also its own bound."""
        self._available = Counter[Atom]()
        self._expansions: dict[SSAValue, Index] = {}
        while (parent := op.parent_op()) and (loop := loop_of(op := parent)):
            found: list[tuple[Atom, Atom, IndexExpr, IndexExpr]] = []
            for index, bounds in zip(loop.induction_variables, loop.ranges, strict=False):
                lower, upper = self.expanded(bounds.lower), self.expanded(bounds.upper)
                size, is_plain = (
                    (upper - upper.offset).atom,
                    bounds.constant_step == 1 and not bounds.unsigned,
                )
                is_near = not lower.terms and max(abs(lower.offset), abs(upper.offset)) <= _NEAR
                if is_plain and is_near and isinstance(size, SSAValue) and bounds.type == INDEX:
                    found.append((index, size, lower, upper - 1))
            # The loops inside must have the same ranges in each iteration of this one.
            if len(found) < len(loop.ranges) or any(
                isinstance(x, SSAValue) and is_defined_in(x, parent) for x in self._available
            ):
                break
            for index, size, lower, upper in found:
                self._ends[index] = lower, upper
                self._sizes |= {index: size, size: size}
                self._available[size] += 1

    def expanded(self, index: Index, depth: int = _DEPTH) -> IndexExpr:
        """Expand the arithmetic in `index`. The result is right in the low 64 bits."""

        def expand(value: SSAValue) -> Index:
            found = expression_of(value.op) if depth and isinstance(value, OpResult) else None
            if not found or not _is_polynomial(found):
                return value
            if value not in self._expansions:
                # Each product may multiply the size of the expression.
                whole = self.expanded(found, depth - 1)
                is_small = sum(1 for _ in whole.atoms()) <= _MOST_ATOMS
                self._expansions[value] = whole if is_small else value
            return self._expansions[value]

        return IndexExpr.of(index).substitute(expand)

    def cannot_wrap(self, index: IndexExpr) -> bool:
        bound = self._bound(index)
        return bound is not None and bound[0] <= self._available and bound[1] < _MOST_FACTOR

    def _bound(self, index: IndexExpr) -> tuple[Counter[Atom], int] | None:
        """Return loops and a factor, such that their trip counts multiply to a bound on `index`."""
        sizes, total = Counter[Atom](), abs(index.offset)
        for atom, factor in index.terms.items():
            if atom in self._sizes:
                own = Counter([self._sizes[atom]]), 1 + 2 * max(self._nearness(self._sizes[atom]))
            elif isinstance(atom, Compound) and atom.kind == "product":
                a, b = map(self._bound, atom.operands)
                own = a and b and (a[0] + b[0], a[1] * b[1])
            else:
                return None
            if own is None:
                return None
            sizes, total = sizes | own[0], total + abs(factor) * own[1]
        return sizes, total

    def _nearness(self, size: Atom) -> list[int]:
        ends = (ends for index, ends in self._ends.items() if self._sizes[index] is size)
        return [abs(offset) for lower, last in ends for offset in (lower.offset, last.offset + 1)]

    def is_never_negative(self, index: IndexExpr) -> bool:
        def worst(value: SSAValue) -> Index:
            return self._ends[value][index.terms[value] < 0] if value in self._ends else value

        least = index.substitute(worst).constant if index.is_linear else None
        return least is not None and least >= 0


def _is_polynomial(index: IndexExpr) -> bool:
    return all(x.kind == "product" for x in index.atoms() if isinstance(x, Compound))
