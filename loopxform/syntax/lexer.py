"""Rejects an unclosed string quickly. xDSL's lexer takes exponential time to do so."""

import re

from xdsl.utils.exceptions import ParseError
from xdsl.utils.lexer import Position, Span
from xdsl.utils.mlir_lexer import MLIRLexer, MLIRToken

_STRING = re.compile(r'"(?:[^"\\\n\v\f]++|\\["nt\\]|\\[0-9A-Fa-f]{2})*+"')


class LoopLexer(MLIRLexer):
    def _lex_string_literal(self, start_pos: Position) -> MLIRToken:
        if _STRING.match(self.input.content, start_pos) is None:
            span = Span(start_pos, start_pos + 1, self.input)
            raise ParseError(span, "this string is not closed on its line, or has a bad escape")
        return super()._lex_string_literal(start_pos)
