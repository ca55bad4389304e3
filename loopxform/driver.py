"""Runs patterns to a fixed point, and gives the passes their common options."""

import gc
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, fields
from typing import Literal, Self, get_args, get_origin, get_type_hints

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Region, SSAValue
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import GreedyRewritePatternApplier, PatternRewriteWalker, RewritePattern
from xdsl.utils.arg_spec import ArgSpec

from .checked import apply_checked
from .remarks import Remarks

__all__ = ["Remarks", "apply_patterns"]

_NUMERIC_SUFFIXES = re.compile(r"(_\d+)+$")


def apply_patterns(
    module: ModuleOp, patterns: Sequence[RewritePattern], *, verify_each: bool = False
) -> bool:
    """Apply `patterns` until none matches, and return whether any did. No dead code is erased.

    With `verify_each`, a pattern that leaves invalid IR, or changes the IR without telling the
    rewriter, raises `PassFailedException`.
    """
    if verify_each:
        return apply_checked(module, patterns, _sweep_until_stable)
    return _sweep_until_stable(module, patterns)


def _sweep_until_stable(module: ModuleOp, patterns: Sequence[RewritePattern]) -> bool:
    applier = GreedyRewritePatternApplier(list(patterns), dce_enabled=False)
    # Whole sweeps, so that an outer loop is always tried before the loops in it.
    walker = PatternRewriteWalker(applier, apply_recursively=False)
    changed = False
    while walker.rewrite_module(module):
        changed = True
    if changed:
        _drop_name_suffixes(module)
    return changed


def _drop_name_suffixes(module: ModuleOp) -> None:
    """xDSL prints a second `%i` as `%i_1`, even if that name is taken. Rewrites repeat names."""
    stack: list[Region] = [module.body]
    while stack:
        for block in stack.pop().blocks:
            values: list[SSAValue] = list(block.args)
            for op in block.ops:
                values += op.results
                stack += op.regions
            for value in values:
                if (name := value.name_hint) and "_" in name:
                    value.name_hint = _NUMERIC_SUFFIXES.sub("", name) or None


@contextmanager
def _without_full_collections() -> Generator[None]:
    """On a large module, Python's scans of the whole heap would take a fifth of a pass."""
    young, middle, old = gc.get_threshold()
    gc.set_threshold(young, middle, 1 << 30)
    try:
        yield
    finally:
        gc.set_threshold(young, middle, old)


@dataclass(frozen=True, kw_only=True)
class PatternPass(ModulePass, ABC):
    """A pass that is a list of patterns. Its options are booleans, choices or positive ints."""

    remarks: bool = False
    """Print to stderr what was done, or why not."""
    verify_each: bool = False
    """Verify the IR after each pattern application."""

    @abstractmethod
    def patterns(self, remarks: Remarks | None) -> Sequence[RewritePattern]: ...

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        remarks = Remarks() if self.remarks else None
        with nullcontext() if self.verify_each else _without_full_collections():
            apply_patterns(op, self.patterns(remarks), verify_each=self.verify_each)
        for line in remarks.lines() if remarks else ():
            print(f"remark: {self.name}: {line}", file=sys.stderr)

    def __post_init__(self) -> None:
        for field in fields(self):
            if (value := getattr(self, field.name)) is not field.default:
                self._check_option(field.name, (value,))

    @classmethod
    def from_spec(cls, spec: ArgSpec) -> Self:
        # xDSL's own messages do not name the option.
        for name, values in spec.normalize_parameter_names().parameters.items():
            cls._check_option(name, values)
        return super().from_spec(spec)

    @classmethod
    def _check_option(cls, name: str, values: Sequence[object]) -> None:
        names = [field.name for field in fields(cls)]
        option = name.replace("_", "-")
        if name not in names:
            known = ", ".join(sorted(names)).replace("_", "-")
            raise ValueError(f"{cls.name} has no option '{option}'; it has {known}")
        kind = get_type_hints(cls)[name]
        value = values[0] if len(values) == 1 else None
        if kind is bool:
            wanted, valid = "true or false", isinstance(value, bool)
        elif get_origin(kind) is Literal:
            wanted, valid = "one of " + ", ".join(get_args(kind)), value in get_args(kind)
        else:
            wanted, valid = "a positive integer", type(value) is int and value > 0
        if not valid:
            given = ",".join(str(x).lower() if isinstance(x, bool) else repr(x) for x in values)
            raise ValueError(
                f"{cls.name}: option '{option}' must be {wanted}, but got {given or 'no value'}"
            )
