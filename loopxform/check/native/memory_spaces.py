"""Moves every memref to the default memory space, which is the only one that a process has."""

from typing import TypeVar, cast

from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType, MemRefType, ModuleOp, UnrankedMemRefType
from xdsl.ir import Attribute
from xdsl.rewriter import Rewriter
from xdsl.utils.hints import isa

_Type = TypeVar("_Type", bound=Attribute)


def in_default_space(type: _Type) -> _Type:
    moved: Attribute = type
    if isa(moved, MemRefType):
        moved = MemRefType(moved.element_type, moved.shape, moved.layout)
    elif isa(moved, UnrankedMemRefType):
        moved = UnrankedMemRefType.from_type(moved.element_type)
    elif isinstance(moved, FunctionType):
        inputs, outputs = (list(map(in_default_space, x)) for x in (moved.inputs, moved.outputs))
        moved = FunctionType.from_lists(inputs, outputs)
    return cast(_Type, moved)


def remove_memory_spaces(module: ModuleOp) -> None:
    for op in list(module.walk()):
        arguments = (x for region in op.regions for block in region.blocks for x in block.args)
        for value in [*op.results, *arguments]:
            if (type := in_default_space(value.type)) != value.type:
                Rewriter.replace_value_with_new_type(value, type)
        if isinstance(op, func.FuncOp):
            op.function_type = in_default_space(op.function_type)
