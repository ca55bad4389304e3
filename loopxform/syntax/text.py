"""Turns a file's bytes into the text that the parser reads."""

from io import StringIO

_BYTECODE = b"ML\xefR"


class NotTextError(ValueError):
    def __init__(self, name: str, message: str, line: int | None = None) -> None:
        super().__init__(f"{name}{f':{line}' if line else ''}: error: {message}")


def with_plain_line_ends(text: str) -> str:
    return StringIO(text, newline=None).read()


def decode(content: bytes, name: str) -> str:
    if content.startswith(_BYTECODE):
        how = "`mlir-opt --mlir-print-op-generic FILE` converts it"
        raise NotTextError(name, f"this is MLIR bytecode, and only text is read; {how}")
    try:
        return with_plain_line_ends(content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = len(error.object[: error.start + 1].splitlines())
        raise NotTextError(name, "this is not UTF-8 text", line) from None
