"""Passes that are a list of patterns, and the adapter that makes a pass of a transform."""

import gc
from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, fields
from typing import Any, Self, cast

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import RewritePattern
from xdsl.utils.arg_spec import ArgSpec

from ..rewriting.naming import OpNamer
from ..rewriting.options import check_option
from ..rewriting.transform import Transform
from .applying import apply_patterns
from .patterns import Aim, TransformPattern
from .remarks import Remarks
from .reporting import are_remarks_collected, emit_remark


@contextmanager
def without_full_collections() -> Generator[None]:
    """Suspend full garbage collections, which take a fifth of a pass's time on a large module."""
    young, middle, old = gc.get_threshold()
    # Most new ops survive, so frequent collections of young objects would free little too.
    gc.set_threshold(young and max(young, 100_000), middle, 1 << 30)
    try:
        yield
    finally:
        gc.set_threshold(young, middle, old)


class CheckedPass(ModulePass, ABC):
    @classmethod
    def from_spec(cls, spec: ArgSpec) -> Self:
        """Create the pass from command-line options. xDSL's version rejects lists of mixed types,
        and its errors do not name the option.
        """
        if spec.name != cls.name:
            raise ValueError(f"expected the options of {cls.name}, but got those of {spec.name}")
        options: dict[str, Any] = {}
        for name, values in spec.normalize_parameter_names().parameters.items():
            check_option(cls, cls.name, name, values)
            options[name] = values[0] if len(values) == 1 else values
        return cls(**options)


@dataclass(frozen=True, kw_only=True)
class PatternPass(Aim, CheckedPass, ABC):
    remarks: bool = False
    """Print to stderr what was transformed, and why a loop was not."""
    verify_each: bool = False
    """Verify the IR after each pattern application."""

    @abstractmethod
    def patterns(self, remarks: Remarks | None) -> Sequence[RewritePattern]: ...

    @property
    def aim(self) -> dict[str, Any]:
        """Return the options that select loops, as keyword arguments for a pattern."""
        return {field.name: getattr(self, field.name) for field in fields(Aim)}

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        remarks = Remarks() if self.remarks or self.loop or self.tag else None
        subjects = _ops_by_name(op) if remarks and are_remarks_collected() else {}
        with nullcontext() if self.verify_each else without_full_collections():
            apply_patterns(op, self.patterns(remarks), verify_each=self.verify_each)
        lines = (
            (remarks.lines() if self.remarks else remarks.selected_refusals()) if remarks else ()
        )
        for line in lines:
            emit_remark(_subject_of(line, subjects), f"{self.name}: {line}")


def _ops_by_name(root: Operation) -> dict[str, Operation]:
    name = OpNamer()
    return {name(op): op for op in root.walk()}


def _subject_of(line: str, subjects: dict[str, Operation]) -> Operation | None:
    """Return the op whose name starts the remark `line`. The name may itself contain colons."""
    names = (line[:end] for end in reversed(range(len(line))) if line.startswith(": ", end))
    return next((subjects[name] for name in names if name in subjects), None)


@dataclass(frozen=True, kw_only=True)
class _PatternOfPass(TransformPattern):
    owner: Transform[Any]

    @property
    def transform(self) -> Transform[Any]:
        return self.owner

    @property
    def title(self) -> str:
        return type(self.owner).__name__


@dataclass(frozen=True, kw_only=True)
class TransformPass(PatternPass):
    """A base class that turns a `Transform` into an xDSL pass.

    Derive a frozen dataclass from your transform and from this class, and give it a `name`. The
    pass applies the transform to every selected loop, and takes the transform's options too.

        @dataclass(frozen=True, kw_only=True)
        class SplitPass(Split, TransformPass):
            name = "split"

    Args:
        function: Transform only the loops in these functions.
        loop: Transform only these loops, named by induction variable or by number.
        tag: Transform only the loops that have this attribute.
        remarks: Print to stderr what was transformed, and why a loop was not.
        verify_each: Verify the IR after each rewrite.

    Raises:
        ValueError: An option has an invalid value.
        NoSuchLoop: `function`, `loop` or `tag` matches nothing.
    """

    def patterns(self, remarks: Remarks | None) -> Sequence[RewritePattern]:
        return [_PatternOfPass(owner=cast(Transform[Any], self), remarks=remarks, **self.aim)]
