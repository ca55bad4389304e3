"""`transform.apply_registered_pass`. xDSL's version takes no options, and lacks our passes."""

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
from xdsl.universe import Universe
from xdsl.utils.arg_spec import ArgSpec, ParameterListType
from xdsl.utils.hints import isa

from loopxform.driver.passes import PatternPass
from loopxform.ir.mlir_traits import is_isolated
from loopxform.ir.names import op_name
from loopxform.mlir_compat.anchors import in_own_module
from loopxform.mlir_compat.pass_table import COUNTERPARTS
from loopxform.mlir_compat.selective_pass import SelectivePass
from loopxform.mlir_compat.suggestions import unknown_pass
from loopxform.mlir_compat.xdsl_pipelines import make_pass, parse_passes
from loopxform.tools.pipeline import MlirPass, Stage, make_stages

from .errors import SilenceableStepError, StepError
from .invocation import Action, Invocation, Payload, Settings


def _apply_registered_pass(step: Invocation) -> Sequence[Payload]:
    passes, targets = _passes(step), step.operands[0]
    for op in targets:
        if not is_isolated(op):
            reason = f"a pass runs on a module or a function, and not on {op_name(op)}"
            raise SilenceableStepError(reason)
    for each in passes:
        targets = [new for op in targets for new in _apply(each, step.settings.ctx, op)]
    return [targets]


def _passes(step: Invocation) -> list[Stage]:
    available, name = Universe.get_multiverse().all_passes, step.text("pass_name") or ""
    given = step.optional("options", DictionaryAttr, "a dictionary") or DictionaryAttr({})
    options = {key: _values(key, value) for key, value in given.data.items()}
    if name in COUNTERPARTS:
        text = " ".join(f"{key}={','.join(map(_word, values))}" for key, values in options.items())
        return make_stages(available, [MlirPass(name, text)], step.settings.noalias)
    if not options:
        # As in xDSL, the name may be a whole pipeline.
        passes = parse_passes(available, name)
    elif name in available:
        passes = [make_pass(available[name](), ArgSpec(name, options))]
    else:
        raise StepError(unknown_pass(name, available))
    return [Stage(each.name, _with_settings(each, step.settings)) for each in passes]


def _word(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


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


def _apply(each: Stage, ctx: Context, op: Operation) -> Payload:
    """Run the pass on `op`, and return the ops that are in its place afterwards."""
    if isinstance(op, ModuleOp) or isinstance(each.action, PatternPass | SelectivePass):
        # Our passes take any op with regions.
        each.apply(ctx, cast(ModuleOp, op))
        return [op]
    with in_own_module(op) as module:
        each.apply(ctx, module)
        return [op] if op.parent is module.body.block else list(module.ops)


ACTIONS = {
    "transform.apply_registered_pass": Action(_apply_registered_pass, results=1, consumes=True)
}
