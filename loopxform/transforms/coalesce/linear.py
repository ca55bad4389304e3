"""Replaces expressions such as `i*M + j` or `tile + offset` with the new induction variable.

That variable is called the *counter* here. Each old index is `lower + step * n`, where `n` is the
iteration number of its loop. An expression can be replaced if, as a polynomial in the iteration
numbers, it equals `scale * counter + offset`. The equality also holds in wrapping arithmetic.
"""

from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from ...ir.affine_maps import applied_maps, fits_a_map, set_results
from ...ir.arithmetic import expression_of, is_arithmetic
from ...ir.builder import Emitter
from ...ir.editing import replace_values
from ...ir.expressions import Atom, Compound, Index, IndexExpr
from ...ir.integers import INDEX, constant_of
from ...ir.intervals import ANY_INDEX
from ...ir.iteration_space import IterationSpace
from ...ir.traversal import walk
from ...models.registry import access_of
from .plan import MergePlan
from .polynomial import Polynomial

_MAX_SIZE_PER_LOOP = 32


def reuse_counter(
    band: MergePlan, space: IterationSpace, counter: SSAValue, edit: Emitter
) -> dict[SSAValue, SSAValue]:
    """Rewrite the expressions that rebuild `counter`. Return each old value with its new one."""
    indices = [band.loops[level].induction_variable for level in space.moving]
    if len(indices) < 2 or not all(any(_computes(x.operation) for x in i.uses) for i in indices):
        return {}
    finder = _Finder(band, space, counter)
    for op in list(filter(_computes, walk(band.loops[0].op))):
        finder.visit(op, edit)
    return finder.replaced


def _computes(op: Operation) -> bool:
    """Return whether `op` is arithmetic, or is an access whose subscripts are in an affine map."""
    return is_arithmetic(op) or (bool(applied_maps(op)) and access_of(op) is not None)


class _Finder:
    """Reads index arithmetic as polynomials, and rewrites those that rebuild the counter.

    Unknown number `-1 - k` is the iteration number of the loop at level `k`. The number of any
    other unknown is its position in `_atoms`.
    """

    def __init__(self, band: MergePlan, space: IterationSpace, counter: SSAValue) -> None:
        self.replaced: dict[SSAValue, SSAValue] = {}
        self._counter, self._innermost = counter, -1 - space.moving[-1]
        is_affine = band.builder is not None and band.builder.is_affine
        self._affine_trips = constant_of(space.total) if is_affine else None
        self._max_size = _MAX_SIZE_PER_LOOP * len(band.loops)
        self._atoms: list[Atom] = []
        self._unknowns: dict[Atom, Polynomial] = {}
        self._indices: dict[Atom, Polynomial] = {}
        self._linear = Polynomial.constant(0)
        for level, loop in enumerate(band.loops):
            (bounds,) = loop.ranges
            lower, upper, step = map(self._of, (bounds.lower, bounds.upper, bounds.step))
            moves = level in space.moving
            trip = Polynomial.unknown(-1 - level) if moves else Polynomial.constant(0)
            self._indices[loop.induction_variable] = lower + step * trip
            count = self._of(space.counts[level])
            if constant_of(space.counts[level]) is None and step == Polynomial.constant(1):
                count = upper - lower
            if self._linear.size <= self._max_size:
                self._linear = self._linear * count + trip

    def _of(self, index: Index) -> Polynomial:
        expression = IndexExpr.of(index)
        parts = (self._of_atom(x) * Polynomial.constant(n) for x, n in expression.terms.items())
        terms = (term for part in parts for term in part.terms.items())
        return Polynomial.of([((), expression.offset), *terms])

    def _of_atom(self, atom: Atom) -> Polynomial:
        if atom in self._indices:
            return self._indices[atom]
        if isinstance(atom, Compound) and atom.kind == "product":
            a, b = map(self._of, atom.operands)
            if a.size * b.size <= self._max_size**2:
                return a * b
        if atom not in self._unknowns:
            self._unknowns[atom] = Polynomial.unknown(len(self._atoms))
            self._atoms.append(atom)
        return self._unknowns[atom]

    def _with_counter(self, value: Polynomial) -> IndexExpr | None:
        """Return `value` as `scale * counter + offset`, or None if it does not have that form."""
        terms = value.terms.items()
        offset = Polynomial.of((u, x) for u, x in terms if not u or u[0] >= 0)
        scale = Polynomial.of(
            (u[1:], x)
            for u, x in terms
            if u[:1] == (self._innermost,) and min(u[1:], default=0) >= 0
        )
        is_complete = self._linear.size <= self._max_size
        if not is_complete or not scale.terms or scale * self._linear + offset != value:
            return None
        return IndexExpr.of(self._counter) * self._expression(scale) + self._expression(offset)

    def _expression(self, polynomial: Polynomial) -> IndexExpr:
        terms: list[IndexExpr] = []
        for unknowns, coefficient in polynomial.terms.items():
            terms.append(IndexExpr.of(coefficient))
            for unknown in unknowns:
                terms[-1] *= IndexExpr.of(self._atoms[unknown])
        return IndexExpr.sum(terms)

    def visit(self, op: Operation, edit: Emitter) -> None:
        if not any(operand in self._indices for operand in op.operands):
            return
        operands, computed = list(op.operands), expression_of(op)
        if computed is None:
            if applied_maps(op) and self._rewrite_subscripts(op, edit):
                self._erase_unused(operands, edit)
            return
        value, result = self._of(computed), op.results[0]
        if (rebuilt := self._with_counter(value)) is None:
            if value.size <= self._max_size:
                self._indices[result] = value
            return
        if applied_maps(op) and self._stays_affine(rebuilt):
            set_results(op, [rebuilt])
            edit.rewriter.notify_op_modified(op)
        else:
            self.replaced[result] = self._emit(rebuilt, op, result.type, edit)
            replace_values(edit.rewriter, {result: self.replaced[result]})
            edit.rewriter.erase(op)
        self._erase_unused(operands, edit)

    def _rewrite_subscripts(self, op: Operation, edit: Emitter) -> bool:
        subscripts = applied_maps(op)[0].expressions()
        if not all(map(fits_a_map, subscripts)):
            return False
        changed = False
        for position, subscript in enumerate(subscripts):
            rebuilt = self._with_counter(self._of(subscript))
            if rebuilt is not None and self._affine_trips is None:
                # The access is about to be lowered, so its subscript need not be affine.
                rebuilt = IndexExpr.of(self._emit(rebuilt, op, INDEX, edit))
            elif rebuilt is None or not self._stays_affine(rebuilt):
                continue
            subscripts[position], changed = rebuilt, True
        if changed:
            set_results(op, subscripts)
            edit.rewriter.notify_op_modified(op)
        return changed

    def _stays_affine(self, rebuilt: IndexExpr) -> bool:
        if self._affine_trips is None or not fits_a_map(rebuilt):
            return False
        return abs(rebuilt.terms.get(self._counter, 0)) * self._affine_trips <= ANY_INDEX.most

    def _emit(self, rebuilt: IndexExpr, op: Operation, type: Attribute, edit: Emitter) -> SSAValue:
        here = edit.before(op)
        counter = here.ints(type).convert(self._counter, self._counter.type)
        return here.value(rebuilt.substitute(lambda x: counter if x is self._counter else x), type)

    def _erase_unused(self, values: list[SSAValue], edit: Emitter) -> None:
        """Erase the arithmetic that is now unused, so that the old indices lose their uses."""
        while values:
            value = values.pop()
            is_unused = value.first_use is None and value in self._indices
            if is_unused and isinstance(value, OpResult) and value.op.parent is not None:
                values += value.op.operands
                edit.rewriter.erase(value.op)
