"""The context of one rewrite, which keeps the affine ops around it valid.

After a rewrite, a value may no longer be a valid affine symbol or dimension. This can happen inside
the op that is replaced, to its results, and to the results of an enclosing op that is no longer
pure. When the `with` block of an `Edit` ends, the affine ops that needed such a value are lowered,
and no others.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from xdsl.ir import Operation, OpResult, SSAValue, Use
from xdsl.pattern_rewriter import PatternRewriter

from ..ir.affine_validity import AffineValidity, Needs, has_index_rules, is_top_level
from ..ir.builder import Emitter
from ..ir.integers import INDEX
from ..ir.refusal import Refusal
from ..ir.traversal import walk
from .affine import is_lowerable, lower, why_not_lowerable


class Edit(Emitter):
    def __init__(
        self, rewriter: PatternRewriter, anchor: Operation, *, is_shallow: bool = False
    ) -> None:
        """Set `is_shallow` if nested ops are only moved. They stay valid, and are not checked."""
        super().__init__(rewriter, anchor)
        self._is_shallow = is_shallow
        self._suspects: dict[Operation, None] = {}
        self._results: list[_Result] = []
        self.watch(anchor)
        rewriter.operation_insertion_handler.append(self._suspect)

    def watch(self, op: Operation) -> None:
        self._suspect(op)
        for result in _nested_index_results(op):
            needs = AffineValidity().at(result.op).symbol_needs(result)
            self._results.append(_Result(list(result.uses), needs))

    def _suspect(self, op: Operation) -> None:
        for nested in walk(op) if op.regions and not self._is_shallow else (op,):
            if has_index_rules(nested):
                self._suspects[nested] = None

    def __exit__(self, error: object, *details: object) -> None:
        # Lowering an affine loop can make the ops in it invalid, so check them from here on.
        self._is_shallow = False
        try:
            while error is None and (invalid := self._take_invalid_ops()):
                for op in invalid:
                    self.watch(op)
                for op in invalid:
                    lower(op, self)
        finally:
            self.rewriter.operation_insertion_handler.remove(self._suspect)
        super().__exit__(error, *details)

    def _take_invalid_ops(self) -> list[Operation]:
        if not self._suspects and not self._results:
            return []
        validity = AffineValidity()
        uses = [
            use for result in self._results if result.may_differ(validity) for use in result.uses
        ]
        suspects = dict.fromkeys([*self._suspects, *_dependents(uses, validity)])
        self._suspects.clear()
        self._results.clear()
        return [op for op in suspects if op.parent and is_lowerable(op) and validity.fault(op)]


@dataclass(frozen=True)
class _Result:
    """The uses of a result before the rewrite, and what it needed in order to be a symbol."""

    uses: Sequence[Use]
    needs: Needs

    def may_differ(self, validity: AffineValidity) -> bool:
        """Return whether the value at these uses may have become, or ceased to be, a symbol.

        Loops can form long chains through their results, so only the operands that differ from
        before are examined.
        """
        use = self.uses[0]
        if use.operation.parent is None or use.index >= len(use.operation.operands):
            return True
        new = use.operation.operands[use.index]
        if not isinstance(new, OpResult) or not new.op.regions:
            return True
        scope = validity.at(use.operation)
        before, after = self.needs, scope.symbol_needs(new)
        if isinstance(before, bool):
            return before is not after
        if isinstance(after, bool):
            return all(map(scope.is_symbol, before)) != after
        return not all(map(scope.is_symbol, set(before) ^ set(after)))


def why_results_must_stay(op: Operation) -> Refusal | None:
    """Return a refusal if `op` must stay pure, because an op that cannot be lowered needs it to be.

    Below the top level of a function, only a result of a pure op is a valid affine symbol.
    """
    users = users_of_symbols(op, _nested_index_results(op))
    return why_not_lowerable(users, "a result would stop being an affine symbol, and ")


def users_of_symbols(op: Operation, values: Iterable[SSAValue]) -> Iterator[Operation]:
    """Yield the affine ops that may depend on those of `values` that are symbols at `op`."""
    validity = AffineValidity()
    symbols = (value for value in values if validity.at(op).is_symbol(value))
    return _dependents((use for symbol in symbols for use in symbol.uses), validity)


def _nested_index_results(op: Operation | None) -> Iterator[OpResult]:
    """Yield the index results of `op` and of the ops around it that have uses.

    Ops at the top level are skipped, because their results are always symbols.
    """
    while op is not None and not is_top_level(op.parent_region()):
        yield from (x for x in op.results if x.first_use is not None and x.type == INDEX)
        op = op.parent_op()


def _dependents(uses: Iterable[Use], validity: AffineValidity) -> Iterator[Operation]:
    """Yield the affine ops whose validity may depend on these uses."""
    seen: set[Operation] = set()
    stack = [use.operation for use in uses]
    while stack:
        if (op := stack.pop()) in seen or op.parent is None:
            continue
        seen.add(op)
        if has_index_rules(op):
            yield op
            # If this loop is lowered, its index stops being a valid dimension for the ops in it.
            stack += filter(has_index_rules, walk(op))
        for result in op.results:
            if _inherits_validity(result, validity):
                stack += (use.operation for use in result.uses)


def _inherits_validity(result: SSAValue, validity: AffineValidity) -> bool:
    """Return whether `result` may be a valid symbol or dimension only because its operands are."""
    if result.type != INDEX:
        # The size of a memref can be a symbol.
        return result.type.name == "memref"
    op = result.owner
    assert isinstance(op, Operation)
    return not op.regions or not isinstance(validity.at(op).symbol_needs(result), bool)
