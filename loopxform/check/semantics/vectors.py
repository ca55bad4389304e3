"""Vector ops, computed lane by lane."""

from collections.abc import Callable
from functools import reduce
from itertools import compress, product
from math import prod
from typing import cast

from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import (
    DenseArrayBase,
    IntegerType,
    TensorType,
    UnregisteredOp,
    VectorType,
)
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.utils.hints import isa

from ...ir.names import op_name
from ...ir.properties import move_properties_out_of_attributes, properties_of
from ..running.compiler import Compiler, Semantics
from ..running.memory import row_major
from ..running.values import POISON, Unsupported, Value, lane_count, poison_of, width_or_none
from .views import mixed

_ARITH = {kind.name: kind for kind in arith.Arith.operations}
_INTEGER_KINDS = {"add": "addi", "mul": "muli", "and": "andi", "or": "ori", "xor": "xori"}
_FLOAT_KINDS = {"add": "addf", "mul": "mulf"}


def _shape(type: Attribute) -> tuple[int, ...]:
    return type.get_shape() if isa(type, VectorType) else ()


def _element(type: Attribute) -> Attribute:
    return type.element_type if isa(type, VectorType | TensorType) else type


def has_lanes(op: Operation) -> bool:
    """Return whether `op` works on vectors, all of which are small enough to store."""
    vectors = [x for x in (*op.operand_types, *op.result_types) if isa(x, VectorType)]
    return bool(vectors) and all(map(lane_count, vectors))


def on_one_lane(op: Operation) -> Operation:
    """Return the same op on scalars, in a region that yields its results."""
    block = Block(arg_types=list(map(_element, op.operand_types)))
    attributes = dict(op.attributes)
    # The op is unregistered if xDSL's class rejects vectors, so look the class up by name.
    kind = _ARITH.get(op_name(op), type(op))
    if isinstance(op, UnregisteredOp) and kind is not type(op):
        del attributes["op_name__"]
    types = list(map(_element, op.result_types))
    scalar = kind.create(
        operands=block.args, result_types=types, properties=op.properties, attributes=attributes
    )
    move_properties_out_of_attributes(scalar)
    return _alone(block, scalar)


def _alone(block: Block, op: Operation) -> Operation:
    block.add_ops([op, scf.YieldOp(*op.results)])
    Region(block)
    return op


def compiled(c: Compiler, scalar: Operation) -> Callable[..., list[Value]]:
    body = c.region(cast(Region, scalar.parent_region()))
    return lambda *operands: c.call(body, operands)


def elementwise(c: Compiler, op: Operation) -> None:
    run, lanes = compiled(c, on_one_lane(op)), lane_count(op.results[0].type) or 0

    def compute(*operands: Value) -> list[Value]:
        columns: list[Value] = [x if isinstance(x, tuple) else (x,) * lanes for x in operands]
        return list(zip(*map(run, *columns), strict=True))

    c.define(op, compute)


def _broadcast(c: Compiler, op: Operation) -> None:
    source, target = _shape(op.operands[0].type), _shape(op.results[0].type)
    strides = [0 if size == 1 else x for size, x in zip(source, row_major(source), strict=True)]
    picks = [
        sum(x * y for x, y in zip(reversed(position), reversed(strides), strict=False))
        for position in product(*map(range, target))
    ]

    def compute(value: Value) -> list[Value]:
        lanes = cast(tuple[Value, ...], value) if isinstance(value, tuple) else (value,)
        return [tuple(lanes[pick] for pick in picks)]

    c.define(op, compute)


def _part(op: Operation, whole: Attribute, dynamic: tuple[Value, ...]) -> slice | None:
    """Return the lanes that an extract or an insert addresses, or None if they are out of range."""
    if any(x is POISON for x in dynamic):
        return None
    static = cast(DenseArrayBase[IntegerType], properties_of(op)["static_position"]).get_values()
    position, shape = mixed(static, iter(dynamic)), _shape(whole)
    if not all(0 <= x < size for x, size in zip(position, shape, strict=False)):
        return None
    start = sum(x * y for x, y in zip(position, row_major(shape), strict=False))
    return slice(start, start + prod(shape[len(position) :]))


def _extract(c: Compiler, op: Operation) -> None:
    type = op.results[0].type

    def compute(lanes: Value, *dynamic: Value) -> list[Value]:
        if (part := _part(op, op.operands[0].type, dynamic)) is None:
            return [poison_of(type)]
        return [lanes[part] if isa(type, VectorType) else lanes[part.start]]

    c.define(op, compute)


def _insert(c: Compiler, op: Operation) -> None:
    type = op.results[0].type

    def compute(value: Value, lanes: Value, *dynamic: Value) -> list[Value]:
        if (part := _part(op, type, dynamic)) is None:
            return [poison_of(type)]
        new = value if isa(op.operands[0].type, VectorType) else (value,)
        return [(*lanes[: part.start], *new, *lanes[part.stop :])]

    c.define(op, compute)


def reduction(c: Compiler, op: Operation, mask: SSAValue | None = None) -> None:
    """Reduce the lanes in order, starting from the accumulator if there is one."""
    type, kind = op.results[0].type, str(properties_of(op)["kind"]).partition("<")[2].strip(">")
    name = (_INTEGER_KINDS if width_or_none(type) else _FLOAT_KINDS).get(kind, kind)
    block = Block(arg_types=[type, type])
    combine = cast(Callable[..., Operation], _ARITH[f"arith.{name}"])
    run = compiled(c, _alone(block, combine(*block.args)))
    bits = c.register(mask) if mask else None

    def compute(lanes: Value, *accumulator: Value) -> list[Value]:
        used: Value = lanes if bits is None else compress(lanes, c.registers[bits])
        if not (operands := [*accumulator, *used]):
            raise Unsupported("the checker cannot run a vector.reduction of no lanes")
        return [reduce(lambda a, b: run(a, b)[0], operands)]

    c.define(op, compute)


def _step(c: Compiler, op: Operation) -> None:
    c.registers[c.register(op.results[0])] = tuple(range(lane_count(op.results[0].type) or 0))


def _same_lanes(*lanes: Value) -> list[Value]:
    return [*lanes]


def _from_elements(*lanes: Value) -> list[Value]:
    return [lanes]


SEMANTICS: dict[str, Semantics] = {
    "vector.broadcast": _broadcast,
    "vector.extract": _extract,
    "vector.insert": _insert,
    "vector.reduction": reduction,
    "vector.step": _step,
    "vector.shape_cast": lambda c, op: c.define(op, _same_lanes),
    "vector.from_elements": lambda c, op: c.define(op, _from_elements),
}
