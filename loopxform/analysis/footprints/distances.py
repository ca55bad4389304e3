"""Bounds the distance between two index expressions, such as the ends of a tile."""

from collections.abc import Iterator
from typing import cast

from xdsl.ir import OpResult

from ...ir.arithmetic import expression_of, look_through
from ...ir.expressions import Atom, Compound, IndexExpr
from ...ir.integers import INDEX
from ...models.ranges import Ranges

FINITE = 1 << 30
"""A distance beyond this only reflects the width of a type."""
_ROUNDS = 4


def ignoring_overflow(index: IndexExpr) -> IndexExpr:
    """Expand the sums in `index`. The result is only known to have the same 64 bits."""
    for _ in range(_ROUNDS):
        wide = {x: n for x, n in index.terms.items() if isinstance(x, OpResult) and x.type == INDEX}
        expanded = look_through(IndexExpr({**wide})).expression
        if expanded == IndexExpr({**wide}):
            break
        index += expanded - IndexExpr({**wide})
    return index


def most_between(lower: IndexExpr, upper: IndexExpr, known: Ranges) -> int:
    """Return the most by which `upper` can exceed `lower`."""
    return min(known.interval(x).most for x in distances(lower, upper, known))


def distances(lower: IndexExpr, upper: IndexExpr, known: Ranges) -> Iterator[IndexExpr]:
    """Yield expressions that `upper - lower` never exceeds."""
    for end in known.exact(upper).options("min"):
        maker = end.atom.op if isinstance(end.atom, OpResult) else None
        unwrapped = maker and expression_of(maker)
        for start in known.exact(lower).options("max"):
            yield end - start
            if (rounded := _rounded_up(end - start, known)) != end - start:
                yield from rounded.options("min")
            # If `start + 8` wraps, it only becomes smaller.
            if unwrapped and 0 <= ((known.exact(unwrapped) - start).constant or -1) < FINITE:
                yield known.exact(unwrapped) - start


def is_never_below(index: IndexExpr, anchor: IndexExpr, known: Ranges) -> bool:
    """Return whether `index >= anchor`. It may be the start of an unrolled remainder."""

    def holds(option: IndexExpr) -> bool:
        # A sum that fits an index has not wrapped.
        expanded = known.exact(ignoring_overflow(option))
        option = expanded if known.fits(_rounded_up(expanded, known), INDEX) else option
        excess = option - known.exact(anchor)
        kept = {x: n for x, n in excess.terms.items() if n < 0 or not _is_natural(x, known)}
        return known.is_never_negative(IndexExpr(kept) + excess.offset)

    return all(map(holds, known.exact(index).options("min")))


def _is_natural(atom: Atom, known: Ranges) -> bool:
    """Return whether `atom` is a quotient that is never negative."""
    return bool(_divisor(atom)) and known.is_never_negative(
        known.exact(cast(Compound, atom).operands[0])
    )


def _rounded_up(index: IndexExpr, known: Ranges) -> IndexExpr:
    """Return an upper bound on `index`, in which each `n * (x floordiv n)` has become `x`."""
    whole = [x for x, n in index.terms.items() if isinstance(x, Compound) and n == _divisor(x)]
    lost = (x.operands[0] - IndexExpr.of(x) * index.terms[x] for x in whole)
    return known.exact(index + IndexExpr.sum(lost)) if whole else index


def _divisor(atom: Atom) -> int | None:
    """Return `n` if `atom` is `x floordiv n` for a positive constant."""
    is_quotient = isinstance(atom, Compound) and atom.kind == "floordiv"
    return n if is_quotient and (n := cast(Compound, atom).operands[1].constant or 0) > 0 else None
