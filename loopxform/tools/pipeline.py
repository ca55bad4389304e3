"""Builds the list of passes from `-p` and from MLIR-style flags, in the order given."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, TypeAlias

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.utils.arg_spec import ArgSpec

from ..ir.names import op_name
from ..mlir_compat.anchors import anchored_ops, apply_within
from ..mlir_compat.cleanups import guarding_cleanup
from ..mlir_compat.loop_selection import Values, has_threshold
from ..mlir_compat.pass_table import (
    COUNTERPARTS,
    INTERPRETER,
    LIBRARY,
    PRELOAD,
    REPEATS,
    Counterpart,
)
from ..mlir_compat.pipeline_syntax import MlirPass, is_same_value, read_options
from ..mlir_compat.selective_pass import SelectivePass
from ..mlir_compat.suggestions import unknown_flag
from ..mlir_compat.xdsl_pipelines import parse_passes

_Available: TypeAlias = Mapping[str, Callable[[], type[ModulePass]]]


@dataclass(frozen=True, eq=False)
class Stage(ModulePass):
    name: str  # pyright: ignore[reportIncompatibleVariableOverride]
    """The name of the pass as the user wrote it."""
    action: ModulePass
    is_shielded: bool = False
    is_flag: bool = False
    anchors: tuple[str, ...] = ()
    needs_function: bool = False

    def __str__(self) -> str:
        return f"--{self.name}" if self.is_flag else str(self.action)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        targets = anchored_ops(op, self.anchors, self.needs_function)
        with guarding_cleanup(op) if self.is_shielded else nullcontext():
            apply_within(self.action, ctx, op, targets)


def make_stages(
    available: _Available, requests: Iterable[str | MlirPass], noalias: bool
) -> list[Stage]:
    """Return the stages for `requests`, in which a string is a pipeline as `-p` takes it.

    An unknown pass or a bad option raises `ValueError`.
    """
    steps: list[Stage] = []
    script, is_script_unused = None, False
    for request in requests:
        if isinstance(request, str):
            passes = parse_passes(available, request)
            steps += (Stage(each.name, _promised(each, noalias)) for each in passes)
            continue
        if request.name not in COUNTERPARTS:
            raise ValueError(unknown_flag(request.name, available))
        values = _values(request)
        if request.name == PRELOAD:
            if not values[LIBRARY]:
                continue
            if script:
                raise ValueError(f"{PRELOAD}: only one file can be given, as {LIBRARY}=FILE")
            script, is_script_unused = values[LIBRARY], True
            continue
        if request.name == INTERPRETER:
            values["script"], is_script_unused = script, False
        repeats = 1 if has_threshold(values) else values.get(REPEATS, 1)
        steps += [_step(available, request, values, noalias)] * repeats
        if then := COUNTERPARTS[request.name].then:
            action = SelectivePass(available[then[0]]()(), partial(then[1], values))
            steps.append(replace(steps[-1], action=action))
    if is_script_unused:
        raise ValueError(f"{PRELOAD} needs a --{INTERPRETER} after it")
    return steps


def _promised(each: ModulePass, noalias: bool) -> ModulePass:
    has_option = any(field.name == "noalias" for field in fields(each))
    return replace(each, noalias=True) if noalias and has_option else each


def _step(available: _Available, request: MlirPass, values: Values, noalias: bool) -> Stage:
    ours, surveyed = COUNTERPARTS[request.name], dict(values)
    handed_on = {} if ours.select else {key: (x,) for key, x in values.items() if x is not None}
    action = _promised(available[ours.name]().from_spec(ArgSpec(ours.name, handed_on)), noalias)

    def select(op: Operation) -> Values | None:
        if op_name(op) not in ours.on:
            return None
        return ours.select(surveyed, op) if ours.select else {}

    def prepare(root: Operation) -> None:
        surveyed.update(ours.survey(root) if ours.survey else {})

    if ours.on:
        action = SelectivePass(action, select, ours.chooses, prepare=prepare)
    return Stage(
        request.name,
        action,
        ours.is_shielded,
        is_flag=True,
        anchors=request.anchors,
        needs_function=ours.needs_function,
    )


def _values(request: MlirPass) -> dict[str, Any]:
    """Return the value of each option of MLIR's pass that has a counterpart."""
    ours = COUNTERPARTS[request.name]
    given: dict[str, Any] = {}
    try:
        for name, text in read_options(request.options):
            if (value := _read(ours, name, text)) is not None:
                # As in MLIR, a list that is given again grows.
                given[name] = given.get(name, ()) + value if type(value) is tuple else value
    except ValueError as error:
        raise ValueError(f"{request.name}: {error}") from None
    return {name: given.get(name, option.default) for name, option in ours.options.items()}


def _read(ours: Counterpart, name: str, text: str) -> Any:
    """Parse an option. Return None for one that has no counterpart but is set to its default."""
    try:
        if name in ours.options:
            return ours.options[name].read(text)
        if name in ours.lacks and is_same_value(text, ours.lacks[name]):
            return None
    except ValueError as expected:
        raise ValueError(f"option '{name}' must be {expected}, but got '{text[:80]}'") from None
    problem = "has no counterpart here" if name in ours.lacks else "is not one of MLIR's"
    known = ", ".join(ours.options) or "none"
    raise ValueError(f"option '{name}' {problem}; this flag takes {known}")
