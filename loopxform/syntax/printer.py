"""xDSL's printer, which here uses the generic form wherever the custom form loses information."""

from collections.abc import Mapping, Sequence
from io import StringIO
from typing import Any

from xdsl.dialects import affine, builtin, func, memref, scf
from xdsl.dialects.builtin import AffineMapAttr, AnyFloat, ArrayAttr, DenseIntOrFPElementsAttr
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.ir.affine import AffineExpr, AffineMap
from xdsl.irdl import IRDLOperation
from xdsl.printer import Printer
from xdsl.syntax_printer import SyntaxPrinter
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from ..ir.affine_maps import ACCESSES
from ..ir.affine_validity import AffineValidity
from .dense import print_dense
from .floats import ExactNaN, to_bytes
from .forall_printing import WRITERS
from .ops import WHOLE_PROPERTIES
from .spelling import SPELLINGS, as_written

_PRINT_THEIR_ATTRIBUTES = (
    builtin.ModuleOp,
    func.FuncOp,
    scf.ForOp,
    scf.IfOp,
    scf.WhileOp,
    affine.ForOp,
)
_OMIT_AN_EMPTY_YIELD = (scf.ForOp, scf.IfOp, affine.ForOp)
_OP_NAME = "op_name__"
_PUBLIC = builtin.StringAttr("public")
_MATMUL_MAPS = ArrayAttr(
    AffineMapAttr(AffineMap(3, 0, tuple(map(AffineExpr.dimension, dimensions))))
    for dimensions in ((0, 2), (2, 1), (0, 1))
)


def _custom_form_is_wrong(op: Operation, with_locations: bool) -> bool:
    if op in SPELLINGS:
        # The op was read in generic form, and its custom form may lose information.
        return True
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
    if op.name in ("memref.dim", "bufferization.to_buffer"):
        # xDSL prints the attributes where MLIR does not read them.
        return bool(op.attributes)
    if isinstance(op, ACCESSES):
        return op.map.data.num_symbols > 0
    if isinstance(op, scf.ExecuteRegionOp):
        return not op.results
    if isinstance(op, scf.WhileOp):
        return with_locations
    if isinstance(op, func.FuncOp):
        return op.is_declaration and bool(op.arg_attrs or op.res_attrs)
    if op.name == "llvm.mlir.constant":
        return getattr(op.properties["value"], "type", None) != op.results[0].type
    if op.name == "linalg.matmul":
        return op.properties.get("indexing_maps", _MATMUL_MAPS) != _MATMUL_MAPS
    return False


def _is_valid(op: Operation) -> bool:
    try:
        op.verify_()
    except VerifyException:
        return False
    return True


class LoopPrinter(Printer):
    _validity: AffineValidity | None = None
    _all_generic: bool | None = None
    _op_name: Attribute | None = None

    def print_op(self, op: Operation) -> None:
        if self._all_generic is None:
            self._all_generic = self.print_generic_format
        outer_format, held = self.print_generic_format, (op.properties, op.attributes)
        op.properties, op.attributes = properties, _ = as_written(op)
        if isinstance(op, ACCESSES) and self._has_false_symbols(op, op.map.data, op.indices):
            op.properties = {**properties, "map": AffineMapAttr(_with_dimensions(op.map.data))}
        if isinstance(op, memref.GlobalOp) and properties.get("sym_visibility") == _PUBLIC:
            # xDSL's class needs a visibility, where MLIR has none.
            op.properties = {k: v for k, v in properties.items() if k != "sym_visibility"}
        self.print_generic_format = self._all_generic or _custom_form_is_wrong(
            op, self.print_debuginfo
        )
        self._op_name = op.attributes.get(_OP_NAME)
        try:
            if self._all_generic or op in SPELLINGS or not self._print_our_form(op):
                super().print_op(op)
        finally:
            self.print_generic_format = outer_format
            op.properties, op.attributes = held

    def _print_our_form(self, op: Operation) -> bool:
        """Print `op` in a custom form that xDSL's parser cannot read, and return whether it has
        one.

        These forms are not `print` methods, as xDSL's own printer must write what its parser reads.
        """
        if (write := WRITERS.get(type(op))) is None or not _is_valid(op):
            return False
        self._print_results(op)
        self.print_string(op.name)
        write(self, op)
        if self.print_debuginfo:
            self.print_string(" ")
            self.print_attribute(op.location)
        return True

    def print_op_with_default_format(self, op: Operation) -> None:
        # xDSL has just removed the name of an unregistered op, but the ops inside it may need it.
        if self._op_name is not None:
            op.attributes[_OP_NAME] = self._op_name
        super().print_op_with_default_format(op)

    def print_op_attributes(self, attributes: Mapping[str, Attribute], **options: Any) -> bool:
        shown = {name: value for name, value in attributes.items() if name != _OP_NAME}
        return super().print_op_attributes(shown, **options)

    def _print_op_properties(self, properties: dict[str, Attribute]) -> None:
        if WHOLE_PROPERTIES not in properties:
            return super()._print_op_properties(properties)
        self.print_string(" ")
        with self.in_angle_brackets():
            self.print_attribute(properties[WHOLE_PROPERTIES])

    def print_attribute(self, attribute: Attribute) -> None:
        if attribute.name == "dense" and isa(attribute, DenseIntOrFPElementsAttr):
            print_dense(self, attribute)
        else:
            super().print_attribute(attribute)

    def print_float(self, value: float, type: AnyFloat) -> None:
        if isinstance(value, ExactNaN):
            self.print_string(f"0x{to_bytes(value, type)[::-1].hex()}")
        else:
            super().print_float(value, type)

    def print_ssa_value(self, value: SSAValue) -> str:
        if value.name_hint and value not in self._ssa_values:
            self._ssa_values[value] = _fresh_name(value.name_hint, self.ssa_names)
        return super().print_ssa_value(value)

    def _populate_block_name(self, block: Block, block_index: int | None = None) -> None:
        hint = block.name_hint
        if hint and not Block.is_default_block_name(hint):
            self._blocks[block] = _fresh_name(hint, self.block_names)
        elif block_index is not None:
            self._blocks[block] = f"bb{block_index}"
        else:
            self._blocks[block] = _fresh_name("block", self.block_names)

    def _has_false_symbols(
        self, op: Operation, map: AffineMap, indices: Sequence[SSAValue]
    ) -> bool:
        """Return whether an access has invalid symbols, as xDSL's parser makes every index one."""
        self._validity = self._validity or AffineValidity()
        return map.num_dims == 0 and not all(self._validity.at(op).is_symbol(x) for x in indices)


class ColouredLoopPrinter(LoopPrinter, SyntaxPrinter):
    pass


def attribute_text(attribute: Attribute) -> str:
    output = StringIO()
    LoopPrinter(output).print_attribute(attribute)
    return output.getvalue()


def _fresh_name(hint: str, next_suffixes: dict[str, int]) -> str:
    """Return an unused name, and add it to `next_suffixes`. xDSL numbers each name hint separately,
    so its second `a` would collide with a value named `a_1`.
    """
    name, suffix = hint, next_suffixes.get(hint, 1)
    while name in next_suffixes:
        name, suffix = f"{hint}_{suffix}", suffix + 1
    next_suffixes[name], next_suffixes[hint] = 1, suffix
    return name


def _with_dimensions(map: AffineMap) -> AffineMap:
    dimensions = [AffineExpr.dimension(position) for position in range(map.num_symbols)]
    return map.replace_dims_and_symbols((), dimensions, map.num_symbols, 0)
