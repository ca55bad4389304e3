"""The `{-# ... #-}` sections of a file. xDSL keeps all blobs in one store for the process."""

# pyright: reportPrivateUsage=false

import re
from functools import cached_property
from weakref import WeakKeyDictionary

from xdsl.dialect_interfaces.op_asm import OpAsmDialectInterface
from xdsl.dialects.builtin import Builtin, ModuleOp
from xdsl.parser import AttrParser
from xdsl.utils.mlir_lexer import MLIRTokenKind

from .verbatim import STRING

_SECTION = re.compile(rf"{STRING}|//.*|(\{{-#)")

OTHER_SECTIONS = WeakKeyDictionary[ModuleOp, list[str]]()
"""The text of a file's resources other than builtin's blobs, which a module cannot store."""


class Resources:
    def __init__(self, parser: AttrParser) -> None:
        self._parser = parser
        self._handles: dict[str, str] = {}
        self.other_sections: list[str] = []

    def handle(self, key: str) -> str:
        """Return the blob's name in the store, which is `key` unless another file took that."""
        if key not in self._handles:
            store = Builtin.get_interface(OpAsmDialectInterface)
            assert store is not None
            blob, handle, copies = self._blobs.get(key, ""), key, 0
            while store.lookup(handle) not in (None, blob):
                copies += 1
                handle = re.sub(r'("?)$', rf"_{copies}\1", key, count=1)
            if store.lookup(handle) is None:
                store.declare_resource(handle)
            if blob:
                store.parse_resource(handle, blob)
            self._handles[key] = handle
        return self._handles[key]

    def parse_key(self) -> str:
        """Read a key, and return it with any quotes, since xDSL prints a key unchanged."""
        key = self._parser._current_token.text
        if self._parser.parse_optional_identifier_or_str_literal() is None:
            self._parser.raise_error("expected the name of a resource")
        return key

    def read_section(self) -> None:
        self.other_sections += self._parse_section()[1]

    @cached_property
    def _blobs(self) -> dict[str, str]:
        """Return the blobs of the file. They are read in advance, as they come after their uses."""
        parser, here, blobs = self._parser, self._parser.pos, dict[str, str]()
        for found in _SECTION.finditer(parser.lexer.input.content):
            if found[1]:
                parser._resume_from(found.start())
                blobs |= self._parse_section()[0]
        parser._resume_from(here)
        return blobs

    def _parse_section(self) -> tuple[dict[str, str], list[str]]:
        parser, blobs, others = self._parser, dict[str, str](), list[str]()

        def key() -> str:
            name = self.parse_key()
            parser.parse_punctuation(":")
            return name

        def entry() -> tuple[str, str]:
            name = key()
            kinds = (MLIRTokenKind.STRING_LIT, MLIRTokenKind.BYTES_LIT, MLIRTokenKind.BARE_IDENT)
            value = parser._parse_optional_token_in(kinds)
            if value is None:
                parser.raise_error("expected the value of a resource")
            return name, value.text

        def group(kind: str) -> None:
            owner, position = key(), parser.pos
            entries = parser.parse_comma_separated_list(parser.Delimiter.BRACES, entry)
            if (kind, owner) != ("dialect_resources", "builtin"):
                body = ", ".join(f"{name}: {value}" for name, value in entries)
                others.append(f"{{-# {kind}: {{ {owner}: {{ {body} }} }} #-}}")
            elif all(value.startswith('"0x') for _, value in entries):
                blobs.update((name, value[1:-1]) for name, value in entries)
            else:
                parser.raise_error("a blob must be a string of hex digits", position)

        def groups() -> None:
            position = parser.pos
            if (kind := key()) not in ("dialect_resources", "external_resources"):
                parser.raise_error(f"unknown key '{kind}' in the file's metadata", position)
            parser.parse_comma_separated_list(parser.Delimiter.BRACES, lambda: group(kind))

        parser.parse_comma_separated_list(parser.Delimiter.METADATA_TOKEN, groups)
        return blobs, others
