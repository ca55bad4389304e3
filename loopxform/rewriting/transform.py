"""Defines `Transform`, the base class of all transforms, which can also be called on a loop."""

from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from xdsl.ir import Block, Operation
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint

from ..analysis.dependence.solver import OverBudget
from ..ir.builder import Emitter
from ..ir.editing import drop_name_suffixes
from ..ir.names import op_name
from ..ir.refusal import Refusal
from ..ir.traversal import enclosing_symbol
from ..lowering.edit import Edit
from ..models import Loop
from ..models.registry import is_loop, loop_model_of
from .applying import Observer, apply_transform
from .options import Options
from .tracking import Handle, current_op

PlanT = TypeVar("PlanT")


class Refused(Exception):
    """A transform has declined a loop, and has left the IR as it was."""

    def __init__(
        self, reason: str, ops: Sequence[Operation], refusal: Refusal | None = None
    ) -> None:
        super().__init__(reason)
        self.reason = reason
        self.ops = tuple(ops)
        """The ops at fault."""
        self.refusal = refusal or Refusal(reason, self.ops)
        """The refusal as data, with its `kind` and the buffers that may overlap."""


@dataclass(frozen=True)
class Request:
    """Tells `Transform.plan` why it is called. Most transforms can ignore it."""

    is_chosen: bool = True
    """True if the user selected this loop, and False if a pass is visiting every loop."""
    tag: str | None = None
    """The attribute by which the user selected loops. It states no property of a loop."""
    settled: Container[Operation] = ()
    """The loops that the current run of the pass has finished with."""
    chosen: Container[Operation] = ()
    """The selected loops that the current run of the pass has not transformed yet."""
    is_explained: bool = True
    """Whether anyone will read the reason for a refusal."""
    factor_from: str | None = None
    """The attribute that gave the factor of this loop, and gives those of the `chosen` loops."""


class Specialized(NamedTuple):
    """A transform with the options that apply to one loop."""

    transform: "Transform[Any]"
    request: Request
    consumed: Sequence[tuple[Operation, str]] = ()
    """The attributes that gave the options. They are removed if the loop is rewritten."""


@dataclass(frozen=True, kw_only=True)
class Transform(Options, ABC, Generic[PlanT]):
    """The base class of a loop transform. Its dataclass fields are its options.

    A subclass implements `plan`, which only reads the IR, and `rewrite`, which cannot fail. See
    `docs/extending.md`.
    """

    verb: ClassVar[str] = "transformed"
    """The past participle for remarks, as in "tiled" and "not tiled"."""
    repeats: ClassVar[bool] = False
    """Whether to reapply the transform to a loop and its inner loops until it declines them all."""
    skips_fallbacks: ClassVar[bool] = False
    """Whether a pass leaves the fallback of a versioned nest alone, unless `loop=` selects it."""
    skips_copies: ClassVar[bool] = False
    """Whether a pass skips the copies of loops that `rewrite` makes, unless they are selected."""

    @abstractmethod
    def plan(self, loop: Loop, request: Request) -> PlanT | Refusal:
        """Return all that `rewrite` needs, or why `loop` is declined. Do not change the IR."""

    @abstractmethod
    def rewrite(self, plan: PlanT, edit: Emitter) -> Sequence[Operation]:
        """Carry out `plan`, and return the new loops.

        This must not fail. `edit` inserts ops before the loop.
        """

    def describe(self, plan: PlanT) -> str:
        """Return the remark that reports the rewrite. It is called before `rewrite`."""
        return self.verb

    def settles(self, plan: PlanT, made: Sequence[Operation]) -> Iterable[Operation]:
        """Return the loops that the current run of the pass must not try again."""
        return () if self.repeats else made

    def takes(self, op: Operation) -> bool:
        """Return whether a pass should call `plan_op` on `op`."""
        return is_loop(op)

    def specialized(self, op: Operation, request: Request) -> Specialized | Refusal:
        """Return the transform that plans and rewrites `op`, if its options vary by loop."""
        return Specialized(self, request)

    def plan_op(self, op: Operation, request: Request) -> PlanT | Refusal:
        """Call `plan` if `op` is a counted loop. Override this to transform other loops too."""
        model = loop_model_of(op)
        if model is None:
            return Refusal(f"{op_name(op)} is not a known loop op", is_obvious=True)
        if loop := model.loop(op):
            try:
                return self.plan(loop, request)
            except OverBudget as error:
                return error.refusal
        reason = model.why_not_counted(op)
        return Refusal(reason or f"{op.name} is not a counted loop", is_obvious=not reason)

    def __call__(self, loop: Loop | Operation, *, tag: str | None = None) -> Sequence[Operation]:
        """Transform one loop, and return the loops that were made, or raise `Refused`."""
        return self.run(loop, Request(tag=tag))[1]

    def run(self, loop: Loop | Operation, request: Request) -> tuple[PlanT, Sequence[Operation]]:
        """Transform one loop as a call does, and return the last plan along with the new loops."""
        op, observer = current_op(loop), Observer()
        scope, rewriter = enclosing_symbol(op), PatternRewriter(InsertPoint.at_end(Block()))
        made = apply_transform(self, op, request, rewriter, observer)
        if isinstance(made, Refusal):
            raise Refused(made.reason, made.ops or [op], made)
        drop_name_suffixes(scope)
        return observer.last_plan, made

    def rewrite_in(self, plan: PlanT, edit: Edit) -> Sequence[Operation]:
        """Run `rewrite`, and then lower the affine ops that it left without a valid index."""
        with edit:
            made = list(map(Handle.of, self.rewrite(plan, edit)))
            copies = [(old, Handle.of(new)) for old, new in edit.copies]
        edit.copies[:] = [(old, new.current or new.op) for old, new in copies]
        return [handle.current or handle.op for handle in made]
