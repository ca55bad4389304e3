"""`transform.apply_registered_pass`. xDSL's own has no options, and none of our passes."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import cast

from xdsl.context import Context
from xdsl.dialects.builtin import (
    ArrayAttr,
    DictionaryAttr,
    FloatAttr,
    IntegerAttr,
    ModuleOp,
    StringAttr,
    UnitAttr,
    i1,
)
from xdsl.ir import Attribute, Operation
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.universe import Universe
from xdsl.utils.arg_spec import ArgSpec, ParameterListType
from xdsl.utils.hints import isa

from loopxform.driver.passes import PatternPass
from loopxform.driver.pipelines import parse_passes
from loopxform.ir.mlir_traits import is_isolated
from loopxform.ir.names import op_name

from .errors import StepError
from .steps import Action, Payload, Settings, Step


def _apply_registered_pass(step: Step) -> Sequence[Payload]:
    passes = [_with_settings(each, step.settings) for each in _passes(step)]
    targets = step.operands[0]
    for op in targets:
        if not is_isolated(op):
            raise StepError(f"a pass runs on a module or a function, and not on {op_name(op)}")
    for each in passes:
        targets = [new for op in targets for new in _apply(each, step.settings.ctx, op)]
    return [targets]


def _passes(step: Step) -> list[ModulePass]:
    available, name = Universe.get_multiverse().all_passes, step.text("pass_name") or ""
    options = step.optional("options", DictionaryAttr, "a dictionary")
    if options is None or not options.data:
        # As in xDSL, the name may be a whole pipeline.
        return parse_passes(available, name)
    if name not in available:
        raise StepError(f"unknown pass {name!r}")
    spec = ArgSpec(name, {key: _values(key, value) for key, value in options.data.items()})
    return [available[name]().from_spec(spec)]


def _values(option: str, value: Attribute) -> ParameterListType:
    if isa(value, ArrayAttr[Attribute]):
        return tuple(x for element in value for x in _values(option, element))
    if isinstance(value, UnitAttr):
        return (True,)
    if isinstance(value, StringAttr):
        return (value.data,)
    if isa(value, IntegerAttr):
        return (bool(value.value.data) if value.type == i1 else value.value.data,)
    if isa(value, FloatAttr):
        return (value.value.data,)
    raise StepError(f"option {option!r} cannot be {value}")


def _with_settings(each: ModulePass, settings: Settings) -> ModulePass:
    wanted = {"noalias": settings.noalias, "remarks": settings.remarks}
    return replace(each, **{x.name: True for x in fields(each) if wanted.get(x.name)})


def _apply(each: ModulePass, ctx: Context, op: Operation) -> Payload:
    """Returns what stands in the place of `op` afterwards."""
    if isinstance(op, ModuleOp) or isinstance(each, PatternPass):
        # Our passes take any op with regions.
        each.apply(ctx, cast(ModuleOp, op))
        return [op]
    # Other passes need a module, which stands in the place of the function meanwhile.
    module = ModuleOp([])
    Rewriter.insert_op(module, InsertPoint.before(op))
    op.detach()
    module.body.block.add_op(op)
    try:
        each.apply(ctx, module)
        return [op] if op.parent is module.body.block else list(module.ops)
    finally:
        Rewriter.inline_block(module.body.block, InsertPoint.before(module))
        Rewriter.erase_op(module)


ACTIONS = {
    "transform.apply_registered_pass": Action(_apply_registered_pass, results=1, consumes=True)
}
