"""Finds the script and the sequences that it includes, and hides them from the script's steps."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, SymbolRefAttr
from xdsl.dialects.transform import NamedSequenceOp, Transform
from xdsl.ir import Block, Operation
from xdsl.utils.exceptions import ParseError, PassFailedException

from loopxform.ir.names import op_name
from loopxform.syntax.text import NotTextError
from loopxform.tools.errors import LocatedError, at_span
from loopxform.tools.files import load

from .errors import ScriptError, error_at

_ANOTHER_FILE = 'if it is in another file, use script="FILE" or --transform-preload-library'
_RUNNING = ContextVar[tuple[tuple[Path | None, str], ...]]("running scripts", default=())


@dataclass(frozen=True)
class Script:
    entry: NamedSequenceOp
    callees: Mapping[Operation, NamedSequenceOp]
    """The sequence that each `transform.include` runs."""

    def ops(self) -> Iterator[Operation]:
        for sequence in dict.fromkeys([self.entry, *self.callees.values()]):
            yield from sequence.body.walk()


@contextmanager
def running_once(path: str | None, entry_point: str) -> Generator[None]:
    """Fail if this script is already running, which happens if it applies this pass to itself."""
    key = (None if path is None else Path(path).resolve(), entry_point)
    if key in _RUNNING.get():
        name = f"{SymbolRefAttr(entry_point)} in {path or 'the input'}"
        raise PassFailedException(f"the script runs itself: {name} is already running")
    token = _RUNNING.set((*_RUNNING.get(), key))
    try:
        yield
    finally:
        _RUNNING.reset(token)


def read_script(ctx: Context, path: str) -> ModuleOp:
    if ctx.get_optional_dialect(Transform.name) is None:
        # The context that was made for the program may lack the transform dialect.
        (ctx := ctx.clone()).load_dialect(Transform)
    try:
        return load(ctx, Path(path).read_bytes(), path)
    except OSError as error:
        raise PassFailedException(f"{path}: {error.strerror}") from None
    except ParseError as error:
        raise ScriptError(at_span(error.span, error.msg)) from None
    except (LocatedError, NotTextError) as error:
        raise ScriptError(str(error)) from None


def _sequences_in(module: ModuleOp) -> list[NamedSequenceOp]:
    return [op for op in module.walk() if isinstance(op, NamedSequenceOp)]


def find_script(modules: Sequence[ModuleOp], entry_point: str, where: str) -> Script:
    """Look for the entry point, and for sequences that are only declared, in each of `modules`."""
    sequences = [op for module in modules for op in _sequences_in(module)]
    entry = _find_entry_point(sequences, entry_point, where)
    scopes = list(dict.fromkeys(op.parent_op() for op in sequences))
    callees: dict[Operation, NamedSequenceOp] = {}
    calls: dict[NamedSequenceOp, list[NamedSequenceOp]] = {}
    pending = [entry]
    while pending:
        if (caller := pending.pop()) in calls:
            continue
        includes = [op for op in caller.walk() if op_name(op) == "transform.include"]
        callees |= {op: _callee(op, [caller.parent_op(), *scopes]) for op in includes}
        calls[caller] = [callees[op] for op in includes]
        pending += calls[caller]
    try:
        TopologicalSorter(calls).prepare()
    except CycleError as error:
        cycle: list[NamedSequenceOp] = error.args[1]
        names = " includes ".join(str(SymbolRefAttr(op.sym_name)) for op in reversed(cycle))
        raise error_at(cycle[0], f"the script runs itself: {names}") from None
    return Script(entry, callees)


def _callee(include: Operation, scopes: Sequence[Operation | None]) -> NamedSequenceOp:
    if not isinstance(target := include.get_attr_or_prop("target"), SymbolRefAttr):
        raise error_at(include, "it needs the attribute 'target', the name of a sequence")
    for found in scopes:
        for name in (target.root_reference, *target.nested_references):
            ops = found.body.ops if isinstance(found, ModuleOp) else ()
            found = next((op for op in ops if op.get_attr_or_prop("sym_name") == name), None)
        if isinstance(found, NamedSequenceOp) and found.body.blocks:
            return found
    raise error_at(include, f"no transform.named_sequence {target} has a body; {_ANOTHER_FILE}")


def _find_entry_point(sequences: list[NamedSequenceOp], name: str, where: str) -> NamedSequenceOp:
    entry = next((op for op in sequences if op.sym_name.data == name), None)
    if entry is None:
        others = ", ".join(str(SymbolRefAttr(op.sym_name)) for op in sequences)
        advice = f"use entry-point to choose one of {others}" if others else _ANOTHER_FILE
        wanted = SymbolRefAttr(name)
        raise PassFailedException(f"{where} has no transform.named_sequence {wanted}; {advice}")
    if entry.body.first_block is None or len(entry.body.block.args) != 1:
        raise error_at(entry, "an entry point needs a body, and one argument for the module")
    return entry


@contextmanager
def scripts_set_aside(module: ModuleOp) -> Generator[None]:
    """Detach the scripts temporarily, so that no pass changes them and no handle matches them."""
    places: list[tuple[NamedSequenceOp, Block, int]] = []
    for op in reversed(_sequences_in(module)):
        assert op.parent is not None
        places.append((op, op.parent, op.parent.get_operation_index(op)))
        op.detach()
    try:
        yield
    finally:
        for op, block, index in reversed(places):
            # A pass may have erased the block, or some of the ops in it.
            home = block if module.is_ancestor(block) else module.body.block
            if following := list(home.ops)[index:]:
                home.insert_op_before(op, following[0])
            else:
                home.add_op(op)
