"""Constants, and the initial values of globals."""

from collections.abc import Sequence

from xdsl.dialects.builtin import (
    AnyFloat,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    IntegerAttr,
    MemRefType,
    StringAttr,
    TensorType,
)
from xdsl.ir import Attribute, Operation
from xdsl.utils.hints import isa

from ...ir.properties import properties_of
from ...syntax.floats import from_bits, to_bytes
from ..running.compiler import Compiler
from ..running.keys import attribute_key
from ..running.rounding import rounding_of
from ..running.state import Global
from ..running.tensors import Tensor, new_buffer, repeated
from ..running.values import Value, lane_count, poison_of, signed, token, width_or_none


def _float(data: bytes, type: AnyFloat, ieee: bool) -> Value:
    if ieee and rounding_of(type):
        return from_bits(int.from_bytes(data, "little"), type)
    return token(data)


def _elements(attribute: Attribute | None, ieee: bool) -> Sequence[Value]:
    """Return the elements of a dense attribute, or nothing if they cannot be read one by one."""
    if not isa(attribute, DenseIntOrFPElementsAttr):
        return ()
    type, data = attribute.get_element_type(), attribute.data.data
    if isa(type, AnyFloat):
        size = type.compile_time_size
        return [_float(data[at : at + size], type, ieee) for at in range(0, len(data), size)]
    width = width_or_none(type)
    return [signed(value, width) for value in attribute.get_values()] if width else ()


def constant_value(attribute: Attribute, type: Attribute, ieee: bool) -> Value:
    if (width := width_or_none(type)) and isinstance(attribute, IntegerAttr):
        return signed(attribute.value.data, width)
    if isa(attribute, FloatAttr):
        return _float(to_bytes(attribute.value.data, attribute.type), attribute.type, ieee)
    if (lanes := lane_count(type)) and (elements := _elements(attribute, ieee)):
        return tuple(elements[lane % len(elements)] for lane in range(lanes))
    if isa(type, TensorType) and (elements := _elements(attribute, ieee)):
        return Tensor.of(new_buffer(type.element_type, type.get_shape(), repeated(elements)))
    return None


def constant(c: Compiler, op: Operation) -> None:
    (result,), attribute = op.results, properties_of(op)["value"]
    value = constant_value(attribute, result.type, c.machine.ieee)
    if value is not None:
        c.registers[c.register(result)] = value
    else:
        key = attribute_key(attribute)
        c.define(op, lambda: [c.machine.state.invent(result.type, key)])


def poison(c: Compiler, op: Operation) -> None:
    type = op.results[0].type
    value = poison_of(type)
    if isa(type, TensorType) and type.has_static_shape():
        value = Tensor.of(new_buffer(type.element_type, type.get_shape(), repeated([value])))
    c.registers[c.register(op.results[0])] = value


def undef(c: Compiler, op: Operation) -> None:
    c.define(op, lambda: [c.machine.state.undefined(op.results[0].type)])


def global_of(op: Operation, ieee: bool) -> Global | None:
    if not isa(type := properties_of(op).get("type"), MemRefType):
        return None
    initial = properties_of(op).get("initial_value")
    return Global(
        type=type,
        initial=_elements(initial, ieee),
        origin=attribute_key(initial) if initial else 0,
        is_public=properties_of(op).get("sym_visibility") in (None, StringAttr("public")),
        is_constant="constant" in properties_of(op),
    )
