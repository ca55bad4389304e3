"""Our lexer has a shortcut for common tokens, which must give what xDSL's lexer gives."""

from itertools import product

from xdsl.utils.exceptions import ParseError
from xdsl.utils.lexer import Input
from xdsl.utils.mlir_lexer import MLIRLexer, MLIRTokenKind

from loopxform.syntax.lexer import LoopLexer

PIECES = [*"%0x.a_$->}# \né²", "//", "12"]
MARKS = "<:,=()[]{+*?\xa0"


def tokens(lexer):
    try:
        while (token := lexer.lex()).kind is not MLIRTokenKind.EOF:
            yield token.kind, token.span.start, token.span.end
    except ParseError as error:
        yield error.msg


def test_short_texts_give_the_tokens_that_xdsl_gives():
    for pieces in [*product(PIECES, repeat=3), *product([*PIECES, *MARKS], repeat=2)]:
        text = Input("".join(pieces), "")
        assert list(tokens(LoopLexer(text))) == list(tokens(MLIRLexer(text))), pieces
