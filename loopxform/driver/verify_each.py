"""`verify-each`: checks the IR around every pattern application."""

from collections.abc import Callable, Sequence

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.utils.exceptions import PassFailedException

from ..ir.mlir_traits import is_isolated
from ..rewriting.naming import OpNamer
from ..verifier import InvalidIRError, verify
from .patterns import AimedPattern
from .sweep import outermost


def title_of(pattern: RewritePattern) -> str:
    return getattr(pattern, "title", type(pattern).__name__)


def apply_checked(
    module: Operation,
    patterns: Sequence[RewritePattern],
    drive: Callable[[Operation, Sequence[RewritePattern]], bool],
) -> bool:
    # The op may use values from outside, so verify the outermost op around it.
    whole = outermost(module)
    _verify(whole, "the input is invalid")
    watcher = _Watcher(whole)
    try:
        changed = drive(module, [_Checked(pattern, watcher) for pattern in patterns])
    except _Failure as failure:
        raise PassFailedException(f"verify-each: {failure}") from None
    # Each application was checked on its own function only.
    names = ", ".join(title_of(pattern) for pattern in patterns)
    _verify(whole, f"one of {names} left invalid IR outside the function that it matched in")
    return changed


def _verify(module: Operation, blame: str) -> None:
    try:
        verify(module)
    except InvalidIRError as error:
        raise PassFailedException(f"verify-each: {blame}: {error}") from None


class _Failure(BaseException):
    """Not an `Exception`, because xDSL's walker would catch that and try to print the broken IR."""


def _fingerprint(root: Operation) -> list[object]:
    """Return a list that stays equal while the IR is unchanged. It compares ops by identity."""
    parts: list[object] = []
    stack = [root]
    while stack:
        op = stack.pop()
        parts += (op, *op.operands, None, *op.results, *op.successors)
        parts += (*op.attributes.items(), None, *op.properties.items(), op.location)
        for region in op.regions:
            for block in region.blocks:
                ops = list(block.ops)
                parts += (region, block, len(ops), *block.args)
                stack += ops
    return parts


def _is_worth_a_look(pattern: RewritePattern, op: Operation) -> bool:
    """Return whether to check for an unreported change after offering `op` to `pattern`.

    Our patterns ignore most ops, and a change that one of them hid would be seen at the next loop
    or terminator.
    """
    return bool(op.regions) or op.next_op is None or not isinstance(pattern, AimedPattern)


class _Watcher:
    """Checks each pattern application, reusing the last fingerprint while the IR is unchanged."""

    def __init__(self, module: Operation) -> None:
        self._module = module
        self._name = OpNamer()
        self._scope: Operation | None = None
        self._before: list[object] = []

    def apply(self, pattern: RewritePattern, op: Operation, rewriter: PatternRewriter) -> None:
        scope = op
        while not is_isolated(scope) and scope is not self._module:
            scope = scope.parent_op() or self._module
        if scope is not self._scope:
            self._scope, self._before = scope, _fingerprint(scope)
        culprit = f"{title_of(pattern)} on {self._name(op)}"
        pattern.match_and_rewrite(op, rewriter)
        if rewriter.has_done_action:
            self._scope = None
            try:
                verify(scope if scope.parent else self._module)
            except InvalidIRError as error:
                raise _Failure(f"{culprit} left invalid IR: {error}") from None
        elif _is_worth_a_look(pattern, op) and _fingerprint(scope) != self._before:
            raise _Failure(f"{culprit} changed the IR, but reported no change")


class _Checked(RewritePattern):
    def __init__(self, pattern: RewritePattern, watcher: _Watcher) -> None:
        self._pattern, self._watcher = pattern, watcher
        self.title = title_of(pattern)

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        self._watcher.apply(self._pattern, op, rewriter)
