"""Reads affine expressions: semi-affine ones, and those over SSA values with `symbol(...)`."""

# pyright: reportPrivateUsage=false

from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineExpr,
)
from xdsl.parser import Parser
from xdsl.parser.affine_parser import AffineParser
from xdsl.utils.mlir_lexer import MLIRToken

from ..affine_maps import MapBuilder
from ..integers import INDEX

_PRODUCTS = {
    kind.get_token(): kind for kind in AffineBinaryOpKind if kind is not AffineBinaryOpKind.Add
}


class SemiAffineParser(AffineParser):
    def _create_binop_expr(self, lhs: AffineExpr, rhs: AffineExpr, binop: MLIRToken) -> AffineExpr:
        kind = _PRODUCTS.get(binop.text)
        if kind is AffineBinaryOpKind.Mul and (rhs.used_dims() or _is_constant(lhs)):
            lhs, rhs = rhs, lhs
        # xDSL folds what it can, which must not include a division by zero.
        if kind is None or (_is_constant(rhs) and (rhs.eval((), ()) > 0 or binop.text == "*")):
            return super()._create_binop_expr(lhs, rhs, binop)
        if rhs.used_dims():
            self.raise_error(f"'{binop.text}' needs a constant or symbolic operand", binop.span)
        return AffineBinaryOpExpr(kind, lhs, rhs)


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
