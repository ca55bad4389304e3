"""`Action` implements one kind of script op, and `Invocation` is what it is given when it runs."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

from xdsl.context import Context
from xdsl.dialects.builtin import ArrayAttr, IntegerAttr, StringAttr, UnitAttr
from xdsl.ir import Attribute, Operation
from xdsl.utils.hints import isa

from loopxform.ir.names import counted, op_name

from .errors import StepError

Payload: TypeAlias = Sequence[Operation]
"""The ops of the program that a handle points to.

For a parameter, these are `param.constant` ops.
"""

_AttributeT = TypeVar("_AttributeT", bound=Attribute)


@dataclass(frozen=True)
class Settings:
    ctx: Context
    noalias: bool
    remarks: bool


@dataclass(frozen=True)
class Invocation:
    op: Operation
    operands: Sequence[Payload]
    root: Operation
    settings: Settings
    tags: frozenset[str]
    """The attributes that the script matches ops by.

    They only label a loop, so transforms may ignore them when they compare attributes.
    """

    def only(self, operand: int = 0) -> Operation:
        if len(payload := self.operands[operand]) != 1:
            maker = self.op.operands[operand].owner
            is_peeled = isinstance(maker, Operation) and op_name(maker) == "transform.loop.peel"
            why = (
                "; peel creates no loop for a single iteration" if is_peeled and not payload else ""
            )
            got = counted(len(payload), "op")
            raise StepError(f"it needs a handle to one op, but got {got}{why}")
        return payload[0]

    # These methods check the attributes, because an op without a class has no verifier.

    def optional(self, name: str, kind: type[_AttributeT], what: str) -> _AttributeT | None:
        value = self.op.get_attr_or_prop(name)
        if value is not None and not isa(value, kind):
            raise StepError(f"'{name}' must be {what}, but is {value}")
        return value

    def required(self, name: str, kind: type[_AttributeT], what: str) -> _AttributeT:
        if (value := self.optional(name, kind, what)) is None:
            raise StepError(f"it needs the attribute '{name}', {what}")
        return value

    def flag(self, name: str) -> bool:
        if isinstance(self.op.get_attr_or_prop(name), UnitAttr):
            return True
        value = self.optional(name, IntegerAttr, "true or false")
        return value is not None and value.value.data != 0

    def integer(self, name: str) -> int:
        return self.required(name, IntegerAttr, "an integer").value.data

    def integers(self, name: str) -> list[int]:
        values = self.required(name, ArrayAttr[IntegerAttr], "a list of integers")
        return [x.value.data for x in values]

    def text(self, name: str) -> str | None:
        value = self.optional(name, StringAttr, "a string")
        return None if value is None else value.data


@dataclass(frozen=True)
class Action:
    run: Callable[[Invocation], Sequence[Payload]]
    """Runs the op, and returns the payload of each result."""
    results: int | None
    """The number of results. None allows any number, here and in `operands`."""
    operands: int | None = 1
    consumes: bool = False
    options: Collection[str] = ()
    """The attributes that the op takes, in addition to those that its class defines."""
    parameters_from: int | None = None
    """The position of the first operand that may be a parameter, if any may."""
