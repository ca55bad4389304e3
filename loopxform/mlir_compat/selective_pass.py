"""Runs the transform of a pass on only some ops, each with options of its own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeAlias, cast

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ..driver.applying import apply_patterns
from ..driver.passes import without_full_collections
from ..driver.patterns import TransformPattern
from ..driver.sweep import Targets
from ..models.registry import is_loop
from ..rewriting.tracking import LoopSet
from ..rewriting.transform import Transform

Selection: TypeAlias = Callable[[Operation], Mapping[str, Any] | None]
"""A function that returns the options for an op, or None to leave it alone."""


@dataclass(frozen=True, kw_only=True)
class _SelectivePattern(TransformPattern):
    base: Transform[Any]
    select: Selection
    chooses: bool

    @property
    def transform(self) -> Transform[Any]:
        return self.base

    def transform_for(self, op: Operation) -> Transform[Any] | None:
        options = self.select(op)
        return None if options is None else replace(self.base, **options)

    def find_targets(self, root: Operation) -> Targets:
        targets = super().find_targets(root)
        if self.chooses and targets.chosen is None:
            loops = filter(is_loop, root.walk())
            targets.chosen = LoopSet(op for op in loops if self.select(op) is not None)
        return targets


@dataclass(frozen=True)
class SelectivePass(ModulePass):
    base: ModulePass
    """The `TransformPass` whose transform is applied."""
    select: Selection
    chooses: bool = False
    """Whether the loops count as selected by the user, as they do with `loop=`."""
    within: frozenset[Operation] | None = None
    """If given, only these ops and the ops inside them are transformed."""
    prepare: Callable[[Operation], None] | None = None
    """A function that is called with the IR before the pass changes it."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        base = cast(Transform[Any], self.base)
        pattern = _SelectivePattern(base=base, select=self._select, chooses=self.chooses)
        if self.prepare:
            self.prepare(op)
        with without_full_collections():
            apply_patterns(op, [pattern])

    def _select(self, op: Operation) -> Mapping[str, Any] | None:
        outer: Operation | None = op
        while self.within is not None and outer is not None and outer not in self.within:
            outer = outer.parent_op()
        return None if outer is None else self.select(op)
