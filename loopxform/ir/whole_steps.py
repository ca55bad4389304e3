"""Finds the last index of a loop whose range is a whole number of steps, as after unrolling."""

from .expressions import Compound, IndexExpr


def last_index(lower: IndexExpr, upper: IndexExpr, step: int) -> IndexExpr | None:
    """Return `upper - step` if `upper - lower` is known to be a multiple of `step`."""
    is_whole = (_with_quotients(upper - lower) % step).constant == 0
    return _with_remainders(upper) - step if is_whole else None


def _divisions(index: IndexExpr, kind: str) -> list[tuple[Compound, IndexExpr, int, int]]:
    """Return each term that divides by a positive constant, with its operands and its factor."""
    atoms = (x for x in index.terms if isinstance(x, Compound) and x.kind == kind)
    found = ((x, x.operands[0], x.operands[1].constant or 0, index.terms[x]) for x in atoms)
    return [each for each in found if each[2] > 0]


def _with_quotients(index: IndexExpr) -> IndexExpr:
    """Write `x mod 4` as `x - x floordiv 4 * 4`."""
    for atom, x, divisor, factor in _divisions(index, "mod"):
        index += (x - x // divisor * divisor - IndexExpr.of(atom)) * factor
    return index


def _with_remainders(index: IndexExpr) -> IndexExpr:
    """Write `x floordiv 4 * 4` as `x - x mod 4`, so that `x` can cancel out."""
    for atom, x, divisor, factor in _divisions(index, "floordiv"):
        if factor % divisor == 0:
            index += (x - x % divisor) * (factor // divisor) - IndexExpr.of(atom) * factor
    return index
