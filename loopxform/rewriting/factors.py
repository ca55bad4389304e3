"""Takes each loop's factor from an attribute of that loop, such as `{hls.unroll = 4}`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar

from xdsl.dialects.builtin import IntegerAttr, i1
from xdsl.ir import Operation
from xdsl.utils.exceptions import PassFailedException
from xdsl.utils.hints import isa

from ..ir.refusal import Refusal
from ..models.registry import is_loop
from .naming import OpNamer
from .options import Range
from .transform import PlanT, Request, Specialized, Transform


class BadAttribute(PassFailedException, ValueError):
    """An attribute that the user has named does not hold an integer that it may hold."""


def integer_in(op: Operation, name: str | None, allowed: Range) -> int | None:
    """Return the integer in the attribute `name` of `op`, or None if it has no such attribute."""
    if name is None or (value := op.attributes.get(name)) is None:
        return None
    if isa(value, IntegerAttr) and value.type != i1 and value.value.data in allowed:
        return value.value.data
    problem = f"the attribute {name!r} must be {allowed}, but is {value}"
    raise BadAttribute(f"{OpNamer()(op)}: {problem}")


def factor_of(op: Operation, name: str | None) -> int | None:
    return integer_in(op, name, Range(1))


@dataclass(frozen=True, kw_only=True)
class WithFactor(Transform[PlanT]):
    """A transform with an integer option that each loop may give for itself."""

    factor_option: ClassVar[str] = "factor"
    """The option whose place the attribute takes."""

    factor_from: str | None = None
    """Transform the loops that have this attribute, each by the factor that it holds."""

    def __post_init__(self) -> None:
        super().__post_init__()
        option = next(x for x in fields(self) if x.name == self.factor_option)
        if self.factor_from is not None and getattr(self, option.name) != option.default:
            prefix = f"{title}: " if (title := getattr(self, "name", "")) else ""
            raise ValueError(f"{prefix}give option '{option.name}' or 'factor-from', not both")

    def annotated(self, ops: Iterable[Operation]) -> list[Operation]:
        """Return the loops among `ops` that have a factor. Raise `BadAttribute` for a bad one."""
        return [op for op in ops if is_loop(op) and factor_of(op, self.factor_from)]

    def read_factor(self, op: Operation) -> tuple[Any, Sequence[Operation]]:
        """Return the value of the option for the loop `op`, and the loops that it was read from."""
        return factor_of(op, self.factor_from), [op]

    def specialized(self, op: Operation, request: Request) -> Specialized | Refusal:
        if (name := self.factor_from) is None:
            return super().specialized(op, request)
        if factor_of(op, name) is None:
            return Refusal(f"it has no attribute {name!r}", is_obvious=True)
        value, sources = self.read_factor(op)
        transform = replace(self, factor_from=None, **{self.factor_option: value})
        consumed = [(source, name) for source in sources]
        return Specialized(transform, replace(request, factor_from=name), consumed)
