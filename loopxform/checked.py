"""`verify-each`: checks the IR around every pattern application."""

from collections.abc import Callable, Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.utils.exceptions import PassFailedException

from .mlir_traits import is_isolated
from .remarks import OpNamer
from .verifier import InvalidIRError, verify


def apply_checked(
    module: ModuleOp,
    patterns: Sequence[RewritePattern],
    drive: Callable[[ModuleOp, Sequence[RewritePattern]], bool],
) -> bool:
    _verify(module, "the input is invalid")
    watcher = _Watcher(module)
    try:
        changed = drive(module, [_Checked(pattern, watcher) for pattern in patterns])
    except _Failure as failure:
        raise PassFailedException(f"verify-each: {failure}") from None
    # Each application was checked on its own function only.
    names = ", ".join(type(pattern).__name__ for pattern in patterns)
    _verify(module, f"one of {names} left invalid IR outside the function that it matched in")
    return changed


def _verify(module: ModuleOp, blame: str) -> None:
    try:
        verify(module)
    except InvalidIRError as error:
        raise PassFailedException(f"verify-each: {blame}: {error}") from None


class _Failure(BaseException):
    """Gets past xDSL's walker, which would try to print the broken IR around an `Exception`."""


def _fingerprint(root: Operation) -> list[object]:
    """Ops, blocks and values compare by identity, so equal fingerprints mean untouched IR."""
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


class _Watcher:
    """Keeps the last fingerprint: the IR after one application is the IR before the next."""

    def __init__(self, module: ModuleOp) -> None:
        self._module = module
        self._name = OpNamer()
        self._scope: Operation | None = None
        self._before: list[object] = []

    def apply(self, pattern: RewritePattern, op: Operation, rewriter: PatternRewriter) -> None:
        scope = op
        while not is_isolated(scope):
            scope = scope.parent_op() or self._module
        if scope is not self._scope:
            self._scope, self._before = scope, _fingerprint(scope)
        culprit = f"{type(pattern).__name__} on {self._name(op)}"
        pattern.match_and_rewrite(op, rewriter)
        if rewriter.has_done_action:
            self._scope = None
            try:
                verify(scope if scope.parent else self._module)
            except InvalidIRError as error:
                raise _Failure(f"{culprit} left invalid IR: {error}") from None
        elif _fingerprint(scope) != self._before:
            raise _Failure(f"{culprit} changed the IR, but reported no change")


class _Checked(RewritePattern):
    def __init__(self, pattern: RewritePattern, watcher: _Watcher) -> None:
        self._pattern, self._watcher = pattern, watcher

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        self._watcher.apply(self._pattern, op, rewriter)
