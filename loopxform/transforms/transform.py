"""What a transform is, and the adapter that makes a function of one."""

from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar, cast

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter

from ..analysis.dependence.solver import OverBudget
from ..analysis.numbering import enclosing_symbol
from ..ir.builder import Emitter
from ..ir.editing import drop_name_suffixes
from ..ir.names import op_name
from ..ir.refusal import Refusal
from ..ir.traversal import walk
from ..lowering.edit import Edit
from ..models import Loop, loop_of
from ..models.loop_like import loop_name
from ..models.registry import is_loop, loop_model_of
from .options import Options

PlanT = TypeVar("PlanT")


class Refused(Exception):
    """A transform would not be right, or cannot be done. The IR is as it was."""

    def __init__(self, reason: str, ops: Sequence[Operation]) -> None:
        super().__init__(reason)
        self.reason = reason
        self.ops = tuple(ops)
        """The ops at fault."""


class LoopIsGone(ValueError):
    """An earlier transform replaced this loop."""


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
        if not self.repeats:
            return self.run(loop, Request(tag=tag))[1]
        op = current_op(loop)
        scope, made = enclosing_symbol(op), self._repeat(op, Request(tag=tag))
        if isinstance(made, Refusal):
            raise Refused(made.reason, made.ops or [op])
        drop_name_suffixes(scope)
        return made

    def run(self, loop: Loop | Operation, request: Request) -> tuple[PlanT, Sequence[Operation]]:
        """One application, for a function that needs the plan to sort what was made."""
        op = current_op(loop)
        scope, plan = enclosing_symbol(op), self.plan_op(op, request)
        if isinstance(plan, Refusal):
            raise Refused(plan.reason, plan.ops or [op])
        made = self.rewrite_in(plan, Edit(PatternRewriter(op), op))
        drop_name_suffixes(scope)
        return plan, made

    def rewrite_in(self, plan: PlanT, edit: Edit) -> Sequence[Operation]:
        """`rewrite`, and the repair of affine code, which may lower a loop that was made."""
        with edit:
            made = [(op, op.regions[0].first_block) for op in self.rewrite(plan, edit)]
        return [(body and body.parent_op()) or op for op, body in made]

    def _once(self, op: Operation, request: Request) -> Sequence[Operation] | Refusal:
        plan = self.plan_op(op, request)
        if isinstance(plan, Refusal):
            return plan
        return self.rewrite_in(plan, Edit(PatternRewriter(op), op))

    def _repeat(self, op: Operation, request: Request) -> Sequence[Operation] | Refusal:
        """From the inside out. Gives what `op` became, or a refusal if nothing changed."""
        inner = [self._exhaust(x, request) for x in list(walk(op))[:0:-1] if is_loop(x)]
        outer = self._exhaust(op, request)
        if not isinstance(outer, Refusal):
            return outer
        refusals = [x for x in (outer, *inner) if isinstance(x, Refusal)]
        if len(refusals) <= len(inner):
            return [op]
        return next((x for x in refusals if not x.is_obvious), outer)

    def _exhaust(self, op: Operation, request: Request) -> Sequence[Operation] | Refusal:
        if isinstance(made := self._once(op, request), Refusal):
            return made
        pending, finished = list(made), list[Operation]()
        while pending:
            again = self._once(op := pending.pop(0), request)
            if isinstance(again, Refusal):
                finished.append(op)
            else:
                pending[:0] = again
        return finished


def current_op(handle: Loop | Operation) -> Operation:
    """The op that a handle stands for now. An affine loop may have been lowered since."""
    if not isinstance(cast(object, handle), Loop | Operation):
        raise TypeError(f"expected a Loop or an op, but got {type(handle).__name__}")
    op = handle.op if isinstance(handle, Loop) else handle
    # A module has no parent to lose.
    if op.parent is not None or isinstance(op, ModuleOp):
        return op
    name = f"this {op_name(op)}"
    if isinstance(handle, Loop):
        name = loop_name(handle)
        heir = handle.body.parent_op()
        if heir is not None and heir.parent is not None and loop_of(heir):
            return heir
    raise LoopIsGone(f"{name} is gone: use the loops that the transform which replaced it returned")


def as_loop(op: Operation) -> Loop:
    loop = loop_of(op)
    assert loop is not None, f"a builder made an {op.name} that its model does not read"
    return loop


def as_loop_or_op(op: Operation) -> Loop | Operation:
    return loop_of(op) or op
