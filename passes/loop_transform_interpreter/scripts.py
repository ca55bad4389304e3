"""Finds the script, and keeps it out of its own way."""

from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, SymbolRefAttr
from xdsl.dialects.transform import NamedSequenceOp, Transform
from xdsl.ir import Block
from xdsl.utils.exceptions import ParseError, PassFailedException

from loopxform.syntax.text import NotTextError
from loopxform.tools.errors import LocatedError, at_span
from loopxform.tools.files import load

from .errors import ScriptError, error_at

_ANOTHER_FILE = 'the option script="FILE", or --transform-preload-library, names another file'


def read_script(ctx: Context, path: str) -> ModuleOp:
    if ctx.get_optional_dialect(Transform.name) is None:
        # The program's own context has no reason to know it.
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


def find_entry_point(module: ModuleOp, name: str, where: str) -> NamedSequenceOp:
    sequences = _sequences_in(module)
    entry = next((op for op in sequences if op.sym_name.data == name), None)
    if entry is None:
        others = ", ".join(str(SymbolRefAttr(op.sym_name)) for op in sequences)
        advice = f"entry-point can choose {others}" if others else _ANOTHER_FILE
        wanted = SymbolRefAttr(name)
        raise PassFailedException(f"{where} has no transform.named_sequence {wanted}; {advice}")
    if entry.body.first_block is None or len(entry.body.block.args) != 1:
        raise error_at(entry, "an entry point needs a body, and one argument for the module")
    return entry


@contextmanager
def scripts_set_aside(module: ModuleOp) -> Generator[None]:
    """While they are out of the module, no pass changes them and no handle points into them."""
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
