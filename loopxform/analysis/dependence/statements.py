"""Describes to isl when each access runs, and which elements it then accesses.

A *statement* is one read or write of an op, and an *instance* is one execution of a statement. The
loops from a *root* inwards give the indices of an instance. A value that is fixed while the root
runs is a parameter. Whatever is not affine is left out, which only adds instances and elements.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from math import lcm

from xdsl.dialects import affine, arith, scf
from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from ...ir.affine_maps import constraints_of
from ...ir.arithmetic import predicate_of
from ...ir.expressions import DIVISIONS, Atom, Compound, Index, IndexExpr
from ...ir.integers import constant_of, is_integer
from ...ir.names import op_name
from ...ir.traversal import is_defined_in
from ...ir.trip_count import Bounds
from ...models import Loop, loop_of
from ...models.loop_like import loop_name
from ..invariance import invariant_ops
from ..memory.aliasing import Aliasing
from ..memory.effects import Effect
from ..memory.flat_subscripts import reshaped
from .solver import all_of, parameters_in, text_of

_RELATIONS = {"eq": "=", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_TEST_DEPTH = 6
MOST_TESTS, MOST_DIVISIONS, MOST_BITS = 8, 4, 40
"""The limits on the tests around an access, and on the divisions and factors in one expression.

isl's budget counts steps, but a step gets a hundred times slower on a subscript that hashes its
indices. The strides of a real array divide each other, so their least common multiple stays small.
"""


@dataclass(frozen=True)
class _Domain:
    """The instances of the ops in one block."""

    indices: tuple[BlockArgument, ...] = ()
    is_parallel: tuple[bool, ...] = ()
    conditions: tuple[str, ...] = ()
    tests: int = 0
    doubt: str | None = None
    """Names something that was left out, if anything was."""
    unread: tuple[Block, ...] = ()


@dataclass(frozen=True, eq=False)
class Statement:
    effect: Effect
    root: Operation
    number: int
    """The position of the op in the text, among the statements of all roots."""
    indices: tuple[BlockArgument, ...]
    is_parallel: tuple[bool, ...]
    """Whether the loop of each index is parallel."""
    instances: str
    """An isl map from the indices to an empty tuple."""
    elements: str | None
    """An isl map from the indices to the subscripts, if different subscripts never overlap."""
    subscripts: str | None
    """The same map as `elements`, but for any indices, whether or not they are an instance."""
    base: object
    """Two statements' subscripts can be compared if this is equal, and is not None."""
    doubt: str | None
    """Names something that the analysis could not read. Without that, the maps are exact."""
    has_run_time_subscript: bool
    has_exact_subscripts: bool
    unread: tuple[Block, ...]
    """The blocks around it, outermost first, that may run less often than `instances` says."""
    _parameter: Callable[[Atom], str | None] = field(repr=False)

    def text(self, index: Index, prefix: str) -> str:
        """Write an expression of a schedule, with `prefix` and a number for each index."""
        names: dict[Atom, str] = {x: f"{prefix}{k}" for k, x in enumerate(self.indices)}
        text = text_of(IndexExpr.of(index), lambda atom: names.get(atom) or self._parameter(atom))
        assert text is not None, "a schedule must be affine"
        return f"({text})"

    def where(self, constraints: Iterable[Index]) -> "Statement":
        """Return the statement with only the instances in which no constraint is negative."""
        more = "".join(f" and {self.text(constraint, 'i')} >= 0" for constraint in constraints)
        elements = self.elements and self.elements + more
        return replace(self, instances=self.instances + more, elements=elements)


def statements_in(
    root: Operation,
    effects: Iterable[Effect],
    first_number: int,
    aliasing: Aliasing,
    parameters: dict[Atom, str],
) -> list[Statement]:
    """Describe `effects`, which are in `root`. New parameters are added to `parameters`."""
    reader = _Reader(root, aliasing, parameters)
    return [reader.statement(x, number) for number, x in enumerate(effects, first_number)]


def iterations_of(loop: Loop, aliasing: Aliasing, parameters: dict[Atom, str]) -> tuple[str, bool]:
    """Return an isl map from the index of `loop` to an empty tuple, and whether it is exact."""
    return _Reader(loop.op, aliasing, parameters).iterations(loop.body)


class _Reader:
    def __init__(self, root: Operation, aliasing: Aliasing, parameters: dict[Atom, str]) -> None:
        self._root, self._aliasing, self._parameters = root, aliasing, parameters
        self._indices: dict[Atom, str | None] = {}
        self._domains: dict[Block | None, _Domain] = {None: _Domain()}
        self._name, self._text = cache(self._find_name), cache(self._find_text)

    def statement(self, effect: Effect, number: int) -> Statement:
        domain = self._domain(effect.op.parent)
        base, subscripts = self._subscripts(effect) or (None, None)
        head = f"[{', '.join(f'i{k}' for k in range(len(domain.indices)))}]"
        instances, elements = f"{head} -> [] : {all_of(domain.conditions)}", None
        doubt, anywhere = domain.doubt, None
        if subscripts is not None:
            conditions = all_of([*domain.conditions, *filter(None, subscripts)])
            names = ", ".join(f"c{k}" for k in range(len(subscripts) // 2))
            elements = f"{head} -> [{names}] : {conditions}"
            anywhere = f"{head} -> [{names}] : {all_of(filter(None, subscripts))}"
            doubt = (
                "a subscript is not affine, may overflow, or is too complex"
                if None in subscripts
                else doubt
            )
        where = (self._root, number, domain.indices, domain.is_parallel)
        varies = any(map(parameters_in, filter(None, subscripts or ())))
        is_exact = subscripts is not None and None not in subscripts
        certainty = (doubt, varies, is_exact, domain.unread)
        return Statement(
            effect, *where, instances, elements, anywhere, base, *certainty, self._name
        )

    def iterations(self, body: Block) -> tuple[str, bool]:
        domain = self._domain(body)
        return f"[i0] -> [] : {all_of(domain.conditions)}", body not in domain.unread

    def _find_name(self, atom: Atom) -> str | None:
        if atom in self._indices:
            return self._indices[atom]
        if invariant_ops(IndexExpr.of(atom).values(), self._root) is None:
            return None
        return self._parameters.setdefault(atom, f"p{len(self._parameters)}")

    def _find_text(self, index: IndexExpr) -> str | None:
        compounds = {atom for atom in index.atoms() if isinstance(atom, Compound)}
        divisors = [x.operands[1].constant or 1 for x in compounds if x.kind in DIVISIONS]
        sums = [index, *(operand for compound in compounds for operand in compound.operands)]
        factors = lcm(*divisors, *(factor for each in sums for factor in each.terms.values()))
        is_simple = len(divisors) <= MOST_DIVISIONS and factors.bit_length() <= MOST_BITS
        return text_of(index, self._name) if is_simple else None

    def _domain(self, block: Block | None) -> _Domain:
        if block not in self._domains:
            assert block is not None
            owner = block.parent_op()
            outer = self._domain(owner and owner.parent)
            domain = replace(outer, doubt=None)
            if owner and (loop := loop_of(owner)):
                domain = self._in_loop(domain, loop)
            elif owner and isinstance(owner, scf.IfOp | affine.IfOp):
                domain = self._in_branch(domain, owner, block.parent is owner.regions[0])
            elif owner and self._root.is_ancestor(owner):
                domain = replace(domain, doubt=f"{op_name(owner)} may not run its regions")
            unread = (*outer.unread, block) if domain.doubt else outer.unread
            self._domains[block] = replace(domain, doubt=domain.doubt or outer.doubt, unread=unread)
        return self._domains[block]

    def _in_loop(self, domain: _Domain, loop: Loop) -> _Domain:
        indices, conditions = list(domain.indices), list[str | None]()
        for index, bounds in zip(loop.induction_variables, loop.ranges, strict=False):
            if is_defined_in(index, self._root):
                self._indices[index] = f"i{len(indices)}"
                indices.append(index)
            conditions += self._range(loop, index, bounds)
        unread = f"a bound or the step of {loop_name(loop)} is not affine"
        return replace(
            domain,
            indices=tuple(indices),
            is_parallel=domain.is_parallel
            + (loop.is_parallel,) * (len(indices) - len(domain.indices)),
            conditions=(*domain.conditions, *filter(None, conditions)),
            doubt=unread if None in conditions or not loop.ranges else domain.doubt,
        )

    def _range(self, loop: Loop, index: BlockArgument, bounds: Bounds) -> Iterator[str | None]:
        known = self._aliasing.ranges(loop.op)
        lower, upper = known.exact(bounds.lower, bounds), known.exact(bounds.upper, bounds)
        if bounds.unsigned and min(known.interval(x).least for x in (lower, upper)) < 0:
            # Its iterations have another order than its values do when they are read as signed.
            self._indices[index] = None
            yield None
            return
        name, step = self._name(index), bounds.constant_step
        for relation, options in ((">=", lower.options("max")), ("<", upper.options("min"))):
            yield from (text and f"{name} {relation} {text}" for text in map(self._text, options))
        if step != 1:
            start = self._text(lower) if step and step > 1 else None
            yield start and f"({name} - ({start})) mod {step} = 0"

    def _in_branch(self, domain: _Domain, branch: scf.IfOp | affine.IfOp, holds: bool) -> _Domain:
        if domain.tests == MOST_TESTS:
            return replace(domain, doubt=f"more than {MOST_TESTS} conditions enclose an access")
        if (test := self._test(branch)) is None:
            return replace(domain, doubt=f"the condition of an {branch.name} is not affine")
        conditions = (*domain.conditions, test if holds else f"(not {test})")
        return replace(domain, conditions=conditions, tests=domain.tests + 1)

    def _test(self, branch: scf.IfOp | affine.IfOp) -> str | None:
        if isinstance(branch, scf.IfOp):
            return self._truth(branch.cond, branch, _TEST_DEPTH)
        (constraints, equalities), known = constraints_of(branch), self._aliasing.ranges(branch)
        texts = [self._text(known.exact(index)) for index in constraints.expressions()]
        parts = (f"{x} {'=' if eq else '>='} 0" for x, eq in zip(texts, equalities, strict=True))
        return None if None in texts else all_of(parts)

    def _truth(self, value: SSAValue, at: Operation, depth: int) -> str | None:
        if (number := constant_of(value)) is not None:
            return "(true)" if number else "(false)"
        op = value.owner
        if isinstance(op, arith.CmpiOp) and is_integer(op.lhs):
            known, predicate = self._aliasing.ranges(at), predicate_of(op)
            sides = [known.exact(side) for side in op.operands]
            if predicate.startswith("u") and any(known.interval(x).least < 0 for x in sides):
                return None
            a, b = map(self._text, sides)
            return a and b and f"({a} {_RELATIONS[predicate[-2:]]} {b})"
        if not depth or not isinstance(op, arith.AndIOp | arith.OrIOp | arith.SelectOp):
            return None
        parts = [self._truth(operand, at, depth - 1) for operand in op.operands]
        form = {"arith.andi": "({0} and {1})", "arith.ori": "({0} or {1})"}
        choice = "(({0} and {1}) or ((not {0}) and {2}))"
        return None if None in parts else form.get(op.name, choice).format(*parts)

    def _subscripts(self, effect: Effect) -> tuple[object, list[str | None]] | None:
        """Return a base, and two conditions for each subscript. None stands for one left out."""
        elements = self._aliasing.comparable_elements(effect)
        if elements is None or not all(map(self._is_fixed, elements.fixed)):
            return None
        if is_defined_in(memref := elements.memref, self._root):
            # A view that could not be followed may be another one in each iteration.
            buffer = self._aliasing.buffer(memref)
            if buffer.value is not memref or buffer.kind not in ("allocation", "global"):
                return None
        base, first, last, access = elements.base, elements.first, elements.last, effect.access
        if (
            None in map(self._text, first)
            and access
            and not access.extent
            and access.memref is memref
        ):
            other = reshaped(effect.op, access.subscripts, self._aliasing.ranges(effect.op))
            if other and all(map(self._is_fixed, other.sizes)):
                base, first, last = (
                    (base, other.how, other.sizes),
                    other.subscripts,
                    other.subscripts,
                )
        conditions: list[str | None] = []
        for axis, ends in enumerate(zip(first, last, strict=True)):
            low, high = map(self._text, ends)
            conditions += [low and f"c{axis} >= {low}", high and f"c{axis} <= {high}"]
        return base, conditions

    def _is_fixed(self, index: IndexExpr) -> bool:
        return invariant_ops(index.values(), self._root) is not None
