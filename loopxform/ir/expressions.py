"""Index expressions, which represent bounds and subscripts in the same way for every dialect.

An expression is a constant plus multiples of *atoms*. An atom is an IR value, or a *compound*: a
division, a remainder, a product, a min or a max of other expressions. Numbers are unbounded, and
building an expression simplifies it, so `(%i + 8) - %i` is the constant 8.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

from xdsl.ir import SSAValue

from .integers import constant_of

Kind: TypeAlias = Literal["floordiv", "ceildiv", "mod", "product", "min", "max"]
DIVISIONS: tuple[Kind, ...] = ("floordiv", "ceildiv", "mod")


@dataclass(frozen=True)
class Compound:
    kind: Kind
    operands: tuple[IndexExpr, ...]


Atom: TypeAlias = SSAValue | Compound


@dataclass(frozen=True)
class IndexExpr:
    """A constant plus multiples of atoms, in integers that do not overflow.

    An atom is an IR value, or a division, remainder, product, min or max of other expressions. Make
    one with `IndexExpr.of`, and combine them with `+`, `-`, `*`, `//` and `%`.
    """

    terms: Mapping[Atom, int]
    """The coefficient, never zero, of each atom."""
    offset: int = 0

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash((frozenset(self.terms.items()), self.offset))

    @staticmethod
    def of(index: Index | Compound) -> IndexExpr:
        if isinstance(index, IndexExpr):
            return index
        if isinstance(index, int):
            return IndexExpr({}, index)
        number = None if isinstance(index, Compound) else constant_of(index)
        return IndexExpr({index: 1}) if number is None else IndexExpr({}, number)

    @staticmethod
    def sum(parts: Iterable[Index]) -> IndexExpr:
        terms: dict[Atom, int] = {}
        return _without_zeros(terms, sum(_add_to(terms, part, 1) for part in parts))

    @property
    def constant(self) -> int | None:
        return None if self.terms else self.offset

    @property
    def atom(self) -> Atom | None:
        """The expression's only atom, if it is exactly that atom, and otherwise None."""
        if self.offset or len(self.terms) != 1:
            return None
        ((atom, coefficient),) = self.terms.items()
        return atom if coefficient == 1 else None

    def simplest(self) -> Index:
        """Return the expression as an int or an IR value if possible, and otherwise as it is."""
        if not self.terms:
            return self.offset
        return self if (atom := self.atom) is None or isinstance(atom, Compound) else atom

    def options(self, kind: Literal["min", "max"]) -> tuple[IndexExpr, ...]:
        """Return the operands if the expression is a `kind`, and otherwise just the expression."""
        atom = self.atom
        return atom.operands if isinstance(atom, Compound) and atom.kind == kind else (self,)

    def atoms(self) -> Iterator[Atom]:
        """Yield all atoms, including those inside compounds."""
        for atom in self.terms:
            yield atom
            if isinstance(atom, Compound):
                for operand in atom.operands:
                    yield from operand.atoms()

    def values(self) -> list[SSAValue]:
        return list(dict.fromkeys(atom for atom in self.atoms() if not isinstance(atom, Compound)))

    @property
    def is_linear(self) -> bool:
        return not any(isinstance(atom, Compound) for atom in self.terms)

    @property
    def is_affine(self) -> bool:
        """Whether the expression only adds, and multiplies or divides by constants."""
        return not self.may_divide_by_zero and all(
            atom.kind in DIVISIONS for atom in self.atoms() if isinstance(atom, Compound)
        )

    @property
    def may_divide_by_zero(self) -> bool:
        return any(
            (atom.operands[1].constant or 0) <= 0
            for atom in self.atoms()
            if isinstance(atom, Compound) and atom.kind in DIVISIONS
        )

    def substitute(self, replace: Callable[[SSAValue], Index]) -> IndexExpr:
        terms: dict[Atom, int] = {}
        offset = self.offset
        for atom, coefficient in self.terms.items():
            if isinstance(atom, Compound):
                part = combine(atom.kind, *(x.substitute(replace) for x in atom.operands))
            else:
                part = replace(atom)
            offset += _add_to(terms, part, coefficient)
        return _without_zeros(terms, offset)

    def _plus(self, other: Index, factor: int) -> IndexExpr:
        if isinstance(other, int):
            return IndexExpr(self.terms, self.offset + other * factor) if other else self
        terms = dict(self.terms)
        return _without_zeros(terms, self.offset + _add_to(terms, other, factor))

    def _times(self, factor: int) -> IndexExpr:
        if factor == 1:
            return self
        terms = {atom: n * factor for atom, n in self.terms.items() if factor}
        return IndexExpr(terms, self.offset * factor)

    def __add__(self, other: Index) -> IndexExpr:
        return self._plus(other, 1)

    def __sub__(self, other: Index) -> IndexExpr:
        return self._plus(other, -1)

    def __mul__(self, other: Index) -> IndexExpr:
        if isinstance(other, int):
            return self._times(other)
        other = IndexExpr.of(other)
        if self.terms and other.terms:
            return IndexExpr.of(Compound("product", (self, other)))
        return other._times(self.offset) if other.terms else self._times(other.offset)

    def __neg__(self) -> IndexExpr:
        return self * -1

    def __radd__(self, other: Index) -> IndexExpr:
        return IndexExpr.of(other) + self

    def __rsub__(self, other: Index) -> IndexExpr:
        return IndexExpr.of(other) - self

    def __rmul__(self, other: Index) -> IndexExpr:
        return IndexExpr.of(other) * self

    def __floordiv__(self, divisor: Index) -> IndexExpr:
        return _divide("floordiv", self, IndexExpr.of(divisor))

    def __mod__(self, divisor: Index) -> IndexExpr:
        return _divide("mod", self, IndexExpr.of(divisor))

    def ceil_div(self, divisor: Index) -> IndexExpr:
        return _divide("ceildiv", self, IndexExpr.of(divisor))


Index: TypeAlias = int | SSAValue | IndexExpr
"""An expression, or an int or IR value that `IndexExpr.of` turns into one."""


def least(options: Iterable[Index]) -> IndexExpr:
    return _extremum("min", options)


def greatest(options: Iterable[Index]) -> IndexExpr:
    return _extremum("max", options)


def combine(kind: Kind, *operands: IndexExpr) -> IndexExpr:
    if kind == "min" or kind == "max":
        return _extremum(kind, operands)
    a, b = operands
    return a * b if kind == "product" else _divide(kind, a, b)


def _add_to(terms: dict[Atom, int], index: Index, factor: int) -> int:
    """Add the terms of `factor * index` to `terms`, and return its constant part."""
    if isinstance(index, IndexExpr):
        for atom, coefficient in index.terms.items():
            terms[atom] = terms.get(atom, 0) + coefficient * factor
        return index.offset * factor
    if isinstance(index, int):
        return index * factor
    if (number := constant_of(index)) is not None:
        return number * factor
    terms[index] = terms.get(index, 0) + factor
    return 0


def _without_zeros(terms: dict[Atom, int], offset: int) -> IndexExpr:
    if 0 in terms.values():
        terms = {atom: coefficient for atom, coefficient in terms.items() if coefficient}
    return IndexExpr(terms, offset)


def _divide(kind: Kind, dividend: IndexExpr, divisor: IndexExpr) -> IndexExpr:
    number = divisor.constant or 0
    if number <= 0 or any(coefficient % number for coefficient in dividend.terms.values()):
        return IndexExpr.of(Compound(kind, (dividend, divisor)))
    if kind == "mod":
        return IndexExpr({}, dividend.offset % number)
    rounded = dividend.offset + (number - 1 if kind == "ceildiv" else 0)
    return IndexExpr({atom: n // number for atom, n in dividend.terms.items()}, rounded // number)


def _extremum(kind: Literal["min", "max"], options: Iterable[Index]) -> IndexExpr:
    """Return the min or max of `options`. Of those that differ only by a constant, keep one."""
    flat = [x for each in options for x in IndexExpr.of(each).options(kind)]
    if len(flat) == 1:
        return flat[0]
    pick = min if kind == "min" else max
    offsets: dict[IndexExpr, int] = {}
    for option in flat:
        variable = IndexExpr(option.terms)
        offsets[variable] = pick(option.offset, offsets.get(variable, option.offset))
    kept = tuple(variable + offset for variable, offset in offsets.items())
    return kept[0] if len(kept) == 1 else IndexExpr.of(Compound(kind, kept))
