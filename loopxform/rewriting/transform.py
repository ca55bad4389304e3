"""What a transform is, and the adapter that makes a function of one."""

from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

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
        """The same as data, with its `kind` and the buffers that may overlap."""


@dataclass(frozen=True)
class Request:
    """How a transform came to be tried on a loop."""

    is_chosen: bool = True
    """Whether the user pointed at this loop, rather than at all."""
    tag: str | None = None
    """An attribute that only marks loops to be chosen, and promises nothing about them."""
    settled: Container[Operation] = ()
    """The loops that this run has dealt with."""
    chosen: Container[Operation] = ()
    """The loops that the user pointed at, and that this run has yet to deal with."""
    is_explained: bool = True
    """Whether anyone will read the reason for a refusal."""


@dataclass(frozen=True, kw_only=True)
class Transform(Options, ABC, Generic[PlanT]):
    """A plan and its application. Its fields are its options."""

    verb: ClassVar[str] = "transformed"
    """As in the remarks "merged" and "not merged"."""
    repeats: ClassVar[bool] = False
    """Whether it applies again and again, to a loop and the loops in it, until it is refused."""
    skips_copies: ClassVar[bool] = False
    """Whether a pass leaves the loops that this copied, unless they are chosen."""

    @abstractmethod
    def plan(self, loop: Loop, request: Request) -> PlanT | Refusal:
        """Decide everything, and change nothing."""

    @abstractmethod
    def rewrite(self, plan: PlanT, edit: Emitter) -> Sequence[Operation]:
        """Cannot fail. `edit` inserts ahead of the loop. Returns the loops that were made."""

    def describe(self, plan: PlanT) -> str:
        """The remark."""
        return self.verb

    def settles(self, plan: PlanT, made: Sequence[Operation]) -> Iterable[Operation]:
        """The loops that the same run must not try again."""
        return () if self.repeats else made

    def takes(self, op: Operation) -> bool:
        """Whether a pass offers `op` to `plan_op`."""
        return is_loop(op)

    def plan_op(self, op: Operation, request: Request) -> PlanT | Refusal:
        """`plan`, for any op. A transform of loops that are not counted overrides this."""
        model = loop_model_of(op)
        if model is None:
            return Refusal(f"{op_name(op)} has no loop model", is_obvious=True)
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
        """Do as a call does, but also return the last plan, which can tell the new loops apart."""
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
        return [handle.current or handle.op for handle in made]
