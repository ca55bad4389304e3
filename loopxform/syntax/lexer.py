"""xDSL's lexer, made faster on the most common tokens and on an unclosed string."""

import re

from xdsl.utils.exceptions import ParseError
from xdsl.utils.lexer import Position, Span, Token
from xdsl.utils.mlir_lexer import MLIRLexer, MLIRToken, MLIRTokenKind

_STRING = re.compile(r'"(?:[^"\\\n\v\f]++|\\["nt\\]|\\[0-9A-Fa-f]{2})*+"')
_COMMON = {
    MLIRTokenKind.PERCENT_IDENT: r"%(?:\d+|[a-zA-Z$._-][\w$.-]*)",
    MLIRTokenKind.BARE_IDENT: r"[a-zA-Z_][\w$.]*",
    MLIRTokenKind.INTEGER_LIT: r"\d+(?![\d.x])",
    **{MLIRTokenKind(mark): re.escape(mark) for mark in (*":,=()[]<>}+*?", "->")},
}
_KINDS = dict(enumerate(_COMMON, 1))
_TOKEN = re.compile(rf"\s*(?:{'|'.join(f'({each})' for each in _COMMON.values())})", re.ASCII)


class LoopLexer(MLIRLexer):
    def lex(self) -> MLIRToken:
        found = _TOKEN.match(self.input.content, self.pos)
        if found is None or (group := found.lastindex) is None:
            return super().lex()
        start, self.pos = found.span(group)
        return Token(_KINDS[group], Span(start, self.pos, self.input))

    def _lex_string_literal(self, start_pos: Position) -> MLIRToken:
        # xDSL's lexer takes exponential time to reject an unclosed string.
        if _STRING.match(self.input.content, start_pos) is None:
            span = Span(start_pos, start_pos + 1, self.input)
            raise ParseError(span, "this string is not closed on its line, or has a bad escape")
        return super()._lex_string_literal(start_pos)
