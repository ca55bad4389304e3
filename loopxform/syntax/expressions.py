"""Reads affine expressions: semi-affine ones, and those over SSA values with `symbol(...)`."""

# pyright: reportPrivateUsage=false

from collections.abc import Callable

from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineExpr,
)
from xdsl.parser import Parser
from xdsl.parser.affine_parser import AffineParser
from xdsl.utils.mlir_lexer import MLIRToken, MLIRTokenKind

from ..ir.affine_maps import MapBuilder
from ..ir.integers import INDEX
from .limits import MAX_TERMS, ExplainedError, fits_64_bits, require_64_bits

_PRODUCTS = {
    kind.get_token(): kind for kind in AffineBinaryOpKind if kind is not AffineBinaryOpKind.Add
}
_MINUS_ONE, _ZERO, _ONE = map(AffineExpr.constant, (-1, 0, 1))


class SemiAffineParser(AffineParser):
    _depth = 0
    _terms = 0

    def _parse_affine_expr(
        self, parse_optional_bare_id: Callable[[], AffineExpr | None]
    ) -> AffineExpr:
        self._terms = self._terms if self._depth else 0
        self._depth += 1
        expression = super()._parse_affine_expr(parse_optional_bare_id)
        self._depth -= 1
        return expression

    def _parse_primary(self, parse_optional_bare_id: Callable[[], AffineExpr | None]) -> AffineExpr:
        span = self._current_token.span
        if self.parse_optional_punctuation("-"):
            if self._current_token.kind is not MLIRTokenKind.INTEGER_LIT:
                return _folded(
                    AffineBinaryOpKind.Mul, self._parse_primary(parse_optional_bare_id), _MINUS_ONE
                )
            self._resume_from(span.start)
        self._terms += self._current_token.kind is not MLIRTokenKind.L_PAREN
        if self._terms > MAX_TERMS:
            message = f"an affine expression has more than the limit of {MAX_TERMS} terms"
            raise ExplainedError(span, message)
        if (value := self.parse_optional_integer(allow_boolean=False)) is not None:
            return AffineExpr.constant(require_64_bits(value, span))
        return super()._parse_primary(parse_optional_bare_id)

    def _create_binop_expr(self, lhs: AffineExpr, rhs: AffineExpr, binop: MLIRToken) -> AffineExpr:
        if binop.text == "-":
            return _folded(
                AffineBinaryOpKind.Add, lhs, _folded(AffineBinaryOpKind.Mul, rhs, _MINUS_ONE)
            )
        if binop.text == "+":
            return _folded(AffineBinaryOpKind.Add, lhs, rhs)
        kind = _PRODUCTS[binop.text]
        if kind is AffineBinaryOpKind.Mul and (rhs.used_dims() or _is_constant(lhs)):
            lhs, rhs = rhs, lhs
        # xDSL folds what it can, which must not include a division by zero.
        if _is_constant(rhs) and (rhs.eval((), ()) > 0 or binop.text == "*"):
            return _folded(kind, lhs, rhs)
        if rhs.used_dims():
            self.raise_error(f"'{binop.text}' needs a constant or symbolic operand", binop.span)
        return AffineBinaryOpExpr(kind, lhs, rhs)


def _folded(kind: AffineBinaryOpKind, lhs: AffineExpr, rhs: AffineExpr) -> AffineExpr:
    """Let xDSL simplify `lhs kind rhs`, unless it would expand a product or overflow a constant."""
    if kind is AffineBinaryOpKind.Mul and _holds_a_sum(lhs) and rhs not in (_ZERO, _ONE):
        return AffineBinaryOpExpr(kind, lhs, rhs)
    folded = AffineExpr.binary(kind, lhs, rhs)
    if not (_is_constant(lhs) or _is_constant(rhs)) or all(map(fits_64_bits, constants(folded))):
        return folded
    return AffineBinaryOpExpr(kind, lhs, rhs)


def _holds_a_sum(factor: AffineExpr) -> bool:
    while isinstance(factor, AffineBinaryOpExpr) and factor.kind is AffineBinaryOpKind.Mul:
        factor = factor.lhs
    return isinstance(factor, AffineBinaryOpExpr) and factor.kind is AffineBinaryOpKind.Add


def constants(expression: AffineExpr) -> list[int]:
    return [x.value for x in expression.dfs() if isinstance(x, AffineConstantExpr)]


def _is_constant(expression: AffineExpr) -> bool:
    return isinstance(expression, AffineConstantExpr)


class ExpressionsOfValues(MapBuilder):
    """Reads the results of one map, such as `%i + symbol(%n)`, and collects its operands."""

    def __init__(self, parser: Parser) -> None:
        super().__init__()
        self._parser = parser

    def parse(self) -> AffineExpr:
        return SemiAffineParser(self._parser._parser_state)._parse_affine_expr(self._parse_value)

    def _parse_value(self) -> AffineExpr | None:
        if self._parser.parse_optional_keyword("symbol"):
            with self._parser.in_parens():
                symbol = self._parser.parse_operand(INDEX)
            return self.symbol(symbol)
        value = self._parser.parse_optional_operand(INDEX)
        return None if value is None else self.dimension(value)
