"""Parses the IR that MLIR prints, and prints IR that MLIR parses. See `docs/loopxform-opt.md`."""

from dataclasses import dataclass
from io import StringIO
from typing import IO

from xdsl.context import Context
from xdsl.dialects.builtin import Builtin, ModuleOp
from xdsl.frontend.mlir import MLIRFrontend
from xdsl.targets.mlir import MLIRTarget

from .limits import room_to_recurse
from .parser import LoopParser
from .printer import ColouredLoopPrinter, LoopPrinter
from .resources import OTHER_SECTIONS
from .text import decode, with_plain_line_ends

__all__ = ["LoopxformFrontend", "LoopxformTarget", "parse_module", "print_module"]


def parse_module(ctx: Context, text: str, name: str = "<input>") -> ModuleOp:
    """Parse MLIR text, including the custom forms and attributes that xDSL's parser rejects.

    The result is not verified; `loopxform.verifier.verify` does that.

    Args:
        ctx: The context, with the dialects that the text uses.
        text: The IR, in custom or generic form. A byte order mark and CRLF line ends are accepted.
        name: The file name to show in error messages.

    Returns:
        The module. If the text has no single top-level module, its ops are wrapped in one.

    Raises:
        ParseError: The text is malformed, or exceeds a limit such as the depth of nesting.
    """
    return LoopParser(ctx, with_plain_line_ends(text.removeprefix("\ufeff")), name).parse_module()


def print_module(module: ModuleOp, *, generic: bool = False) -> str:
    """Print a module as text that MLIR parses to the same IR.

    An op is printed in generic form if xDSL's custom form for it would be wrong or lose
    information.

    Args:
        module: The module to print.
        generic: Print every op in generic form.

    Returns:
        The text, which ends in a newline.
    """
    output, ctx = StringIO(), Context()
    LoopxformTarget(print_generic_format=generic).emit(ctx, module, output)
    return output.getvalue()


@dataclass(frozen=True)
class LoopxformFrontend(MLIRFrontend):
    """The parser of `parse_module` as an xDSL frontend: `xdsl-opt -f loopxform`."""

    name = "loopxform"

    def parse(self, ctx: Context, input: IO[bytes], input_name: str = "input") -> ModuleOp:
        parser = LoopParser(ctx, decode(input.read(), input_name), input_name)
        return parser.parse_module(not self.no_implicit_module)


@dataclass(frozen=True)
class LoopxformTarget(MLIRTarget):
    """The printer of `print_module` as an xDSL target: `xdsl-opt -t loopxform`."""

    name = "loopxform"

    def emit(self, ctx: Context, module: ModuleOp, output: IO[str]) -> None:
        printer = (ColouredLoopPrinter if self.syntax_highlight else LoopPrinter)(
            stream=output,
            print_generic_format=self.print_generic_format,
            print_properties_as_attributes=self.print_properties_as_attributes,
            print_debuginfo=self.print_debuginfo,
        )
        with room_to_recurse():
            printer.print_op(module)
        printer.print_metadata([Builtin, *ctx.loaded_dialects])
        output.write("\n")
        output.writelines(f"{section}\n" for section in OTHER_SECTIONS.get(module, ()))
