"""Writes down for isl on which trips an op runs, and which cells it then touches.

The loops from a *root* inwards give the dimensions. A value that is fixed while the root runs is a
parameter. Whatever is not affine is left out, which only adds trips and cells.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.dialects import affine, arith, scf
from xdsl.ir import BlockArgument, Operation, SSAValue

from ...ir.affine_maps import constraints_of
from ...ir.arithmetic import predicate_of
from ...ir.editing import is_defined_in
from ...ir.expressions import Atom, Compound, Index, IndexExpr
from ...ir.integers import constant_of, is_integer
from ...ir.trip_count import Bounds
from ...models import Loop, loop_of
from ..aliasing import Aliasing
from ..effects import Touch
from ..invariance import invariant_ops
from ..relations import ancestors
from .solver import all_of, text_of

_RELATIONS = {"eq": "=", "ne": "!=", "slt": "<", "sle": "<=", "sgt": ">", "sge": ">="}
_DEPTH = 6


@dataclass(frozen=True)
class Instances:
    """The runs of one op."""

    touch: Touch
    indices: tuple[BlockArgument, ...]
    """Of the loops around it, from the root inwards."""
    trips: str
    """An isl map from the indices to nothing."""
    cells: str | None
    """One from the indices to the subscripts, if other subscripts mean other cells."""
    is_exact: bool
    """Whether each subscript could be read."""


class Describer:
    def __init__(self, aliasing: Aliasing) -> None:
        self._aliasing = aliasing
        self._parameters: dict[Atom, str] = {}

    def instances(self, touch: Touch, root: Operation) -> Instances:
        writer = _Writer(self._aliasing, self._parameters, root)
        conditions = [x for pair in ancestors(touch.op) for x in writer.conditions(*pair)]
        subscripts = writer.subscripts(touch)
        head = f"[{', '.join(writer.used)}] -> {{ [{', '.join(writer.indices.values())}]"
        cells = None
        if subscripts is not None:
            names = ", ".join(f"c{k}" for k in range(len(subscripts)))
            cells = f"{head} -> [{names}] : {all_of([*conditions, *subscripts])} }}"
        trips = f"{head} -> [] : {all_of(conditions)} }}"
        return Instances(
            touch, tuple(writer.indices), trips, cells, "true" not in (subscripts or ())
        )


class _Writer:
    def __init__(self, aliasing: Aliasing, parameters: dict[Atom, str], root: Operation) -> None:
        self._aliasing, self._parameters, self._root = aliasing, parameters, root
        self.indices: dict[BlockArgument, str] = {}
        self.used: dict[str, None] = {}
        self._unreadable: set[SSAValue] = set()

    def _name(self, atom: Atom) -> str | None:
        if isinstance(atom, BlockArgument) and atom in self.indices:
            return None if atom in self._unreadable else self.indices[atom]
        values = IndexExpr.of(atom).values() if isinstance(atom, Compound) else [atom]
        if invariant_ops(values, self._root) is None:
            return None
        name = self._parameters.setdefault(atom, f"p{len(self._parameters)}")
        self.used[name] = None
        return name

    def _text(self, index: Index, at: Operation) -> str | None:
        return text_of(self._aliasing.relations(at).exact(index), self._name)

    def conditions(self, parent: Operation, child: Operation) -> Iterator[str]:
        if loop := loop_of(parent):
            for index, bounds in zip(loop.induction_variables, loop.ranges, strict=False):
                if is_defined_in(index, self._root):
                    self.indices[index] = f"i{len(self.indices)}"
                yield from self._range(loop, index, bounds)
        elif test := self._test(parent):
            yield test if child.parent_region() is parent.regions[0] else f"(not {test})"

    def _range(self, loop: Loop, index: BlockArgument, bounds: Bounds) -> Iterator[str]:
        relations = self._aliasing.relations(loop.op)
        lower, upper = relations.exact(bounds.lower, bounds), relations.exact(bounds.upper, bounds)
        if bounds.unsigned and min(relations.interval(x).least for x in (lower, upper)) < 0:
            # Its trips have another order than its values do, read as signed.
            self._unreadable.add(index)
            return
        name = self._name(index)
        for relation, options in ((">=", lower.options("max")), ("<", upper.options("min"))):
            texts = (text_of(option, self._name) for option in options)
            yield from (f"{name} {relation} {text}" for text in texts if text)
        if (bounds.constant_step or 1) > 1 and (start := text_of(lower, self._name)):
            yield f"({name} - ({start})) mod {bounds.constant_step} = 0"

    def _test(self, branch: Operation) -> str | None:
        if isinstance(branch, scf.IfOp):
            return self._truth(branch.cond, branch, _DEPTH)
        if not isinstance(branch, affine.IfOp):
            return None
        constraints, equalities = constraints_of(branch)
        texts = [self._text(index, branch) for index in constraints.expressions()]
        parts = (f"{x} {'=' if eq else '>='} 0" for x, eq in zip(texts, equalities, strict=True))
        return None if None in texts else all_of(parts)

    def _truth(self, value: SSAValue, at: Operation, depth: int) -> str | None:
        if (number := constant_of(value)) is not None:
            return "(true)" if number else "(false)"
        op = value.owner
        if isinstance(op, arith.CmpiOp) and is_integer(op.lhs) and predicate_of(op) in _RELATIONS:
            a, b = self._text(op.lhs, at), self._text(op.rhs, at)
            return a and b and f"({a} {_RELATIONS[predicate_of(op)]} {b})"
        if not depth or not isinstance(op, arith.AndIOp | arith.OrIOp | arith.SelectOp):
            return None
        parts = [self._truth(operand, at, depth - 1) for operand in op.operands]
        form = {"arith.andi": "({0} and {1})", "arith.ori": "({0} or {1})"}
        choice = "(({0} and {1}) or ((not {0}) and {2}))"
        return None if None in parts else form.get(op.name, choice).format(*parts)

    def subscripts(self, touch: Touch) -> list[str] | None:
        if touch.access is None or not self._aliasing.has_distinct_cells(touch):
            return None
        cells = self._aliasing.cells(touch)
        if is_defined_in(base := cells.memref, self._root):
            # A view that could not be followed may be another on each trip.
            buffer = self._aliasing.buffer(base)
            if buffer.value is not base or buffer.kind not in ("allocation", "global"):
                return None
        conditions: list[str] = []
        for axis, (first, extent) in enumerate(zip(cells.first, cells.extent, strict=False)):
            text = text_of(first, self._name)
            conditions.append(f"{text} <= c{axis} < {text} + {extent}" if text else "true")
        return conditions
