"""xDSL's printer, falling back on the generic form where the custom one loses something."""

from collections.abc import Sequence

from xdsl.dialects import affine, builtin, func, memref, scf
from xdsl.dialects.builtin import AffineMapAttr, ArrayAttr
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.ir.affine import AffineExpr, AffineMap
from xdsl.irdl import IRDLOperation
from xdsl.printer import Printer
from xdsl.syntax_printer import SyntaxPrinter

from ..affine_validity import ACCESSES, AffineValidity
from .dense import print_false_splat

_PRINT_THEIR_ATTRIBUTES = (
    builtin.ModuleOp,
    func.FuncOp,
    scf.ForOp,
    scf.IfOp,
    scf.WhileOp,
    affine.ForOp,
)
_OMIT_AN_EMPTY_YIELD = (scf.ForOp, scf.IfOp, affine.ForOp)
_MATMUL_MAPS = ArrayAttr(
    AffineMapAttr(AffineMap(3, 0, tuple(map(AffineExpr.dimension, dimensions))))
    for dimensions in ((0, 2), (2, 1), (0, 1))
)


def _custom_form_is_wrong(op: Operation, with_locations: bool) -> bool:
    is_declarative = isinstance(op, IRDLOperation) and op.get_irdl_definition().assembly_format
    if op.attributes and not is_declarative and not isinstance(op, _PRINT_THEIR_ATTRIBUTES):
        return True
    if isinstance(op, _OMIT_AN_EMPTY_YIELD) and not op.results:
        yields = [
            block.last_op for region in op.regions for block in region.blocks if block.last_op
        ]
        # Without its yield, xDSL's parser takes an unregistered op for the terminator.
        after_unknown = isinstance(op, scf.IfOp) and any(
            isinstance(x.prev_op, builtin.UnregisteredOp) for x in yields
        )
        return after_unknown or any(x.attributes for x in yields)
    if isinstance(op, ACCESSES):
        return op.map.data.num_symbols > 0
    if isinstance(op, scf.ExecuteRegionOp):
        return not op.results
    if isinstance(op, scf.WhileOp):
        return with_locations
    if isinstance(op, func.FuncOp):
        return op.is_declaration and bool(op.arg_attrs or op.res_attrs)
    if op.name == "linalg.matmul":
        return op.properties.get("indexing_maps", _MATMUL_MAPS) != _MATMUL_MAPS
    return False


class LoopPrinter(Printer):
    _validity: AffineValidity | None = None
    _all_generic: bool | None = None

    def print_op(self, op: Operation) -> None:
        if self._all_generic is None:
            self._all_generic = self.print_generic_format
        outer_format, properties = self.print_generic_format, op.properties
        if isinstance(op, ACCESSES) and self._has_false_symbols(op.map.data, op.indices):
            op.properties = {**properties, "map": AffineMapAttr(_with_dimensions(op.map.data))}
        if isinstance(op, memref.GlobalOp) and op.sym_visibility.data == "public":
            # xDSL's class needs a visibility, where MLIR has none.
            op.properties = {k: v for k, v in properties.items() if k != "sym_visibility"}
        self.print_generic_format = self._all_generic or _custom_form_is_wrong(
            op, self.print_debuginfo
        )
        try:
            super().print_op(op)
        finally:
            self.print_generic_format, op.properties = outer_format, properties

    def print_attribute(self, attribute: Attribute) -> None:
        if attribute.name != "dense" or not print_false_splat(self, attribute):
            super().print_attribute(attribute)

    def _has_false_symbols(self, map: AffineMap, indices: Sequence[SSAValue]) -> bool:
        """xDSL's own parser files every index of an access under the symbols."""
        self._validity = self._validity or AffineValidity()
        return map.num_dims == 0 and not all(self._validity.is_symbol(index) for index in indices)


class ColouredLoopPrinter(LoopPrinter, SyntaxPrinter):
    pass


def _with_dimensions(map: AffineMap) -> AffineMap:
    dimensions = [AffineExpr.dimension(position) for position in range(map.num_symbols)]
    return map.replace_dims_and_symbols((), dimensions, map.num_symbols, 0)
