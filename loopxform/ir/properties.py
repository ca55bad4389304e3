"""Finds the properties of an op, which MLIR also accepts in the attribute dictionary.

For an unregistered op, a parser cannot know which attributes are properties. For most custom forms,
xDSL's parser leaves them among the attributes, where they override the rest of the syntax.
"""

from xdsl.dialects.builtin import UnregisteredOp
from xdsl.ir import Attribute, Operation
from xdsl.irdl import IRDLOperation


def properties_of(op: Operation) -> dict[str, Attribute]:
    """Return a table in which to look up a property of `op`. It includes the attributes."""
    if isinstance(op, UnregisteredOp):
        # In generic form, MLIR prefers the property.
        return op.attributes | op.properties
    return op.properties | op.attributes


def move_properties_out_of_attributes(op: Operation) -> None:
    """Put the properties where the class of `op` expects them, before one of them is changed."""
    if isinstance(op, IRDLOperation):
        for name in op.get_irdl_definition().properties.keys() & op.attributes.keys():
            op.properties[name] = op.attributes.pop(name)
