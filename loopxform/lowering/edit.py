"""One rewrite, after which affine code is valid again.

A rewrite can cost a value its standing as an affine symbol or dimension: inside the op that it
replaces, after it, or after an op around it that is no longer pure. Leaving an `Edit` lowers the
affine ops that needed such a value, and no others.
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
        """A shallow edit only moves nested ops, which keeps them valid, so they are not checked."""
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
        # Lowering an affine loop does affect the ops in it.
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
    """A result as it was before the rewrite."""

    uses: Sequence[Use]
    needs: Needs

    def may_differ(self, validity: AffineValidity) -> bool:
        """Whether the uses now see a value of another standing.

        Loops can form long chains through their results, so this looks no further than it must.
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
    """Why `op` has to remain pure to MLIR: it gives a symbol to an op that cannot be lowered."""
    users = users_of_symbols(op, _nested_index_results(op))
    return why_not_lowerable(users, "a result would stop being an affine symbol, and ")


def users_of_symbols(op: Operation, values: Iterable[SSAValue]) -> Iterator[Operation]:
    """The affine ops that may need those of `values` that are symbols where `op` stands."""
    validity = AffineValidity()
    symbols = (value for value in values if validity.at(op).is_symbol(value))
    return _dependents((use for symbol in symbols for use in symbol.uses), validity)


def _nested_index_results(op: Operation | None) -> Iterator[OpResult]:
    """Those in use, of `op` and of the ops around it. At the top level, all are symbols anyway."""
    while op is not None and not is_top_level(op.parent_region()):
        yield from (x for x in op.results if x.first_use is not None and x.type == INDEX)
        op = op.parent_op()


def _dependents(uses: Iterable[Use], validity: AffineValidity) -> Iterator[Operation]:
    """The affine ops whose validity may rest on these uses."""
    seen: set[Operation] = set()
    stack = [use.operation for use in uses]
    while stack:
        if (op := stack.pop()) in seen or op.parent is None:
            continue
        seen.add(op)
        if has_index_rules(op):
            yield op
            # A loop that is lowered takes its index away from the ops in it.
            stack += filter(has_index_rules, walk(op))
        for result in op.results:
            if _passes_standing_on(result, validity):
                stack += (use.operation for use in result.uses)


def _passes_standing_on(result: SSAValue, validity: AffineValidity) -> bool:
    if result.type != INDEX:
        # The size of a memref can be a symbol.
        return result.type.name == "memref"
    op = result.owner
    assert isinstance(op, Operation)
    return not op.regions or not isinstance(validity.at(op).symbol_needs(result), bool)
