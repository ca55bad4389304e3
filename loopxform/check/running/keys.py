"""Numbers that identify an attribute by its bits, and an op by its structure."""

import re
from collections.abc import Iterator

from xdsl.dialect_interfaces.op_asm import OpAsmDialectInterface
from xdsl.dialects.builtin import ArrayAttr, Builtin, BytesAttr, DictionaryAttr, FloatAttr
from xdsl.ir import Attribute, Block, Operation, ParametrizedAttribute, SSAValue
from xdsl.utils.hints import isa

from ...ir.names import op_name
from ...syntax.floats import to_bytes
from ...syntax.verbatim import RESOURCE_KEY, Verbatim
from .values import token


def attribute_key(attribute: Attribute) -> int:
    if isa(attribute, FloatAttr):
        return token(attribute.type.name, to_bytes(attribute.value.data, attribute.type))
    if isinstance(attribute, BytesAttr):
        return token(attribute.data)
    if isa(attribute, ArrayAttr):
        return token(*map(attribute_key, attribute))
    if isinstance(attribute, DictionaryAttr):
        return token(sorted((name, attribute_key(x)) for name, x in attribute.data.items()))
    if isinstance(attribute, Verbatim):
        return token(re.sub(RESOURCE_KEY, lambda found: _blob(found[0]), attribute.data))
    if not isinstance(attribute, ParametrizedAttribute):
        return token(str(attribute))
    if attribute.name == "dense_resource":
        handle, type = attribute.parameters
        return token(_blob(getattr(handle, "data", "")), str(type))
    return token(attribute.name, *map(attribute_key, attribute.parameters))


def _blob(handle: str) -> str:
    """Return the data of a resource.

    The handle itself cannot be compared, as it depends on which other files the process has read.
    """
    store = Builtin.get_interface(OpAsmDialectInterface)
    return (store and store.lookup(handle)) or handle


def op_key(root: Operation) -> int:
    """Return a hash of what the op computes.

    It ignores the op's operands, and all names and locations, but includes how values are used
    inside the op's regions.
    """
    inner: dict[SSAValue | Block, int] = {}
    for block in root.walk_blocks():
        for item in (block, *block.args, *(result for op in block.ops for result in op.results)):
            inner[item] = len(inner)

    def parts(op: Operation) -> Iterator[object]:
        yield op_name(op)
        yield sorted((k, attribute_key(v)) for k, v in (op.properties | op.attributes).items())
        yield [inner.get(item) for item in (*op.operands, *op.successors)]
        yield list(map(str, op.result_types))
        for region in op.regions:
            yield [(len(block.ops), list(map(str, block.arg_types))) for block in region.blocks]

    return token(*(part for op in root.walk() for part in parts(op)))
