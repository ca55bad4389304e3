"""Builds an op that was read in generic form, with a class that can represent it."""

from dataclasses import dataclass
from typing import Any

from xdsl.dialects import affine, memref, vector
from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Operation
from xdsl.irdl import IRDLOperation

from .opaque import holds_opaque_data, is_trusted
from .ops import (
    WHOLE_PROPERTIES,
    ExternalGlobalOp,
    PrintOp,
    Punctuation,
    PunctuationAttr,
    ReducingParallelOp,
)
from .spelling import remember

_NEWLINE = PunctuationAttr(Punctuation.NEWLINE)


@dataclass(frozen=True)
class Parts:
    """Takes the place of an op class, to receive what xDSL's parser read without any change."""

    arguments: dict[str, Any]

    @classmethod
    def create(cls, **arguments: Any) -> "Parts":
        return cls(arguments)

    def build(self, kind: type[Operation]) -> Operation:
        properties, attributes = self.arguments["properties"], self.arguments["attributes"]
        written = frozenset(properties), frozenset(attributes)
        if issubclass(kind, IRDLOperation):
            if WHOLE_PROPERTIES in properties:
                raise ValueError(f"the properties of '{kind.name}' must be a dictionary")
            for name in kind.get_irdl_definition().properties:
                if name in attributes:
                    # If it is in both places, MLIR takes the property.
                    properties.setdefault(name, attributes.pop(name))
        op = fit(kind.create(**self.arguments))
        if not is_trusted(op):
            remember(op, *written)
        return op


def fit(op: Operation) -> Operation:
    """Return `op` in a class that can represent it. It must have no parent and no uses yet."""
    if isinstance(op, affine.ParallelOp) and op.results:
        return _as(ReducingParallelOp, op)
    elif isinstance(op, vector.PrintOp):
        for name in op.attributes.keys() & {"punctuation", "stringLiteral"}:
            op.properties[name] = op.attributes.pop(name)
        if op.properties.get("punctuation") == _NEWLINE:
            del op.properties["punctuation"]
        if op.properties or len(op.operands) != 1:
            return _as(PrintOp, op)
    elif isinstance(op, memref.GlobalOp):
        if "initial_value" not in op.properties:
            return _as(ExternalGlobalOp, op)
        if not holds_opaque_data(op):
            op.properties.setdefault("sym_visibility", StringAttr("public"))
    if isinstance(op, IRDLOperation) and op.properties:
        # Turn properties that xDSL's class lacks, such as `unsignedCmp`, into attributes. MLIR
        # accepts them there too.
        known = op.get_irdl_definition().properties
        for name in [x for x in op.properties if x not in known and x not in op.attributes]:
            op.attributes[name] = op.properties.pop(name)
    return op


def _as(kind: type[Operation], op: Operation) -> Operation:
    new = kind.create(
        operands=op.operands[:],
        result_types=op.result_types,
        properties=op.properties,
        attributes=op.attributes,
        location=op.location,
        regions=[op.detach_region(region) for region in op.regions],
    )
    op.erase()
    return new
