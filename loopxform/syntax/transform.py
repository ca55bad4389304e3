"""The custom forms of the ops in transform scripts. All print in generic form.

Those that xDSL lacks become unregistered ops, as they do when its own parser reads their generic
form. So a script is the same IR whichever parser read it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from xdsl.dialects.builtin import (
    BoolAttr,
    DenseArrayBase,
    IntegerAttr,
    StringAttr,
    UnitAttr,
    UnregisteredOp,
    i32,
    i64,
)
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.utils.lexer import Span

from .generic import Parts
from .others import function_like
from .pieces import Reader, arrow_types, terminated
from .spelling import remember

SCRIPT_SPANS = WeakKeyDictionary[Operation, Span[Any]]()
"""The source location of each op of a script, for the errors that running it may raise."""
FAILURE_MODES = {"propagate": 1, "suppress": 2}


class _Draft:
    """The parts of an op read so far.

    Each method reads a piece of syntax that several ops share.
    """

    def __init__(self, parser: Parser) -> None:
        self.parser, self._position = parser, parser.pos
        self._names: list[UnresolvedOperand] = []
        self.operands: Sequence[SSAValue] = ()
        self.result_types: Sequence[Attribute] = ()
        self.attributes: dict[str, Attribute] = {}
        self.regions: list[Region] = []

    def operand(self) -> None:
        self._names.append(self.parser.parse_unresolved_operand())

    def flag(self, keyword: str) -> None:
        if self.parser.parse_optional_keyword(keyword):
            self.attributes[keyword] = UnitAttr()

    def integers(self, name: str) -> None:
        values = self.parser.parse_comma_separated_list(
            Parser.Delimiter.SQUARE, self.parser.parse_integer
        )
        self.attributes[name] = DenseArrayBase.from_list(i64, values)

    def attribute_dictionary(self) -> None:
        self.attributes |= self.parser.parse_optional_attr_dict()

    def failure_mode(self) -> None:
        """Read `failures(propagate)` or `failures(suppress)`."""
        self.parser.parse_keyword("failures")
        with self.parser.in_parens():
            if (mode := self.parser.parse_optional_keyword_in(FAILURE_MODES)) is None:
                self.parser.raise_error("expected 'propagate' or 'suppress'")
        self.attributes["failure_propagation_mode"] = IntegerAttr(FAILURE_MODES[mode], i32)

    def types(self) -> list[Attribute]:
        return self.parser.parse_comma_separated_list(Parser.Delimiter.NONE, self.parser.parse_type)

    def body(self) -> None:
        """Read a region, in which an op's name may leave out `transform.`."""
        dialects = self.parser._parser_state.dialect_stack  # pyright: ignore[reportPrivateUsage]
        dialects.append("transform")
        region = self.parser.parse_region()
        dialects.pop()
        self.regions.append(terminated(region, self.parser.ctx.get_op("transform.yield").create))

    def resolve(self, types: Sequence[Attribute]) -> None:
        self.operands = self.parser.resolve_operands(self._names, types, self._position)

    def operand_type(self) -> Attribute:
        """Read `{attributes} : T`."""
        self.attribute_dictionary()
        self.parser.parse_punctuation(":")
        return self.parser.parse_type()

    def function_type(self) -> None:
        """Read `{attributes} : (T) -> U`."""
        self.attribute_dictionary()
        self.parser.parse_punctuation(":")
        type = self.parser.parse_function_type()
        self.resolve(type.inputs.data)
        self.result_types = type.outputs.data


def _with_results(op: _Draft) -> None:
    op.operand()
    op.function_type()


def _without_results(op: _Draft) -> None:
    op.operand()
    op.resolve([op.operand_type()])


def _cast(op: _Draft) -> None:
    _without_results(op)
    op.parser.parse_keyword("to")
    op.result_types = [op.parser.parse_type()]


def _fuse_sibling(op: _Draft) -> None:
    op.operand()
    op.parser.parse_keyword("into")
    _with_results(op)


def _foreach(op: _Draft) -> None:
    parser = op.parser
    parser.parse_comma_separated_list(Parser.Delimiter.NONE, op.operand)
    op.flag("with_zip_shortest")
    parser.parse_punctuation(":")
    op.resolve(op.types())
    op.result_types = arrow_types(parser)
    while parser.parse_optional_punctuation(","):
        op.result_types.append(parser.parse_type())
    op.body()
    op.attribute_dictionary()


def _sequence(op: _Draft) -> None:
    parser = op.parser
    if parser.lexer.input.content.startswith("%", parser.pos):
        parser.parse_comma_separated_list(Parser.Delimiter.NONE, op.operand)
        parser.parse_punctuation(":")
        types = parser.parse_optional_comma_separated_list(
            Parser.Delimiter.PAREN, parser.parse_type
        )
        op.resolve(op.types() if types is None else types)
    if parser.parse_optional_punctuation("->"):
        op.result_types = op.types()
    op.failure_mode()
    if parser.parse_optional_keyword("attributes"):
        op.attribute_dictionary()
    roots = min(len(op.operands), 1)
    sizes = DenseArrayBase.from_list(i32, [roots, len(op.operands) - roots])
    op.attributes["operandSegmentSizes"] = sizes
    op.body()


def _include(op: _Draft) -> None:
    op.attributes["target"] = op.parser.parse_attribute()
    op.failure_mode()
    op.parser.parse_comma_separated_list(Parser.Delimiter.PAREN, op.operand)
    op.function_type()


def _merge_handles(op: _Draft) -> None:
    op.flag("deduplicate")
    handles = op.parser.parse_comma_separated_list(Parser.Delimiter.NONE, op.operand)
    op.result_types = [op.operand_type()]
    op.resolve(op.result_types * len(handles))


def _annotate(op: _Draft) -> None:
    op.operand()
    op.attributes["name"] = StringAttr(op.parser.parse_str_literal())
    op.attribute_dictionary()
    if op.parser.parse_optional_punctuation("="):
        op.operand()
    op.parser.parse_punctuation(":")
    op.resolve(op.types())


def _param_constant(op: _Draft) -> None:
    op.attributes["value"] = op.parser.parse_attribute()
    op.attribute_dictionary()
    op.parser.parse_punctuation("->")
    op.result_types = [op.parser.parse_type()]


def _emit_remark_at(op: _Draft) -> None:
    op.operand()
    op.parser.parse_punctuation(",")
    op.attributes["message"] = StringAttr(op.parser.parse_str_literal())
    op.resolve([op.operand_type()])


def _print(op: _Draft) -> None:
    # After a bare `transform.print`, a value on the next line is the result of the next op.
    source, position = op.parser.lexer.input, op.parser.pos
    is_on_same_line = source.content[source.get_start_of_line(position) : position].strip()
    if is_on_same_line and source.content.startswith("%", position):
        _without_results(op)
    else:
        op.attribute_dictionary()


def _take_assumed_branch(op: _Draft) -> None:
    op.operand()
    op.flag("take_else_branch")
    op.function_type()


def _tile_using_forall(op: _Draft) -> None:
    """Read the form of `tile_using_forall` that has constant sizes."""
    parser = op.parser
    op.operand()
    for keyword in ("num_threads", "tile_sizes"):
        if parser.parse_optional_keyword(keyword):
            op.integers(f"static_{keyword}")
    if parser.parse_optional_punctuation("("):
        parser.parse_keyword("mapping")
        parser.parse_punctuation("=")
        op.attributes["mapping"] = parser.parse_attribute()
        parser.parse_punctuation(")")
    op.attributes["operandSegmentSizes"] = DenseArrayBase.from_list(i32, [1, 0, 0, 0, 0])
    op.function_type()


def _applied_to(op: _Draft) -> None:
    op.parser.parse_keyword("to")
    _without_results(op)


def _apply_patterns(op: _Draft) -> None:
    op.parser.parse_keyword("to")
    op.operand()
    region = op.parser.parse_region()
    op.regions.append(region if region.blocks else Region(Block()))
    op.resolve([op.operand_type()])


def _simplify_bounded_affine_ops(op: _Draft) -> None:
    parser, types = op.parser, list[Attribute]()
    op.operand()
    parser.parse_keyword("with")
    parser.parse_punctuation("[")
    if not parser.parse_optional_punctuation("]"):
        parser.parse_comma_separated_list(Parser.Delimiter.NONE, op.operand)
        parser.parse_punctuation(":")
        types = parser.parse_comma_separated_list(Parser.Delimiter.NONE, parser.parse_type)
        parser.parse_punctuation("]")
    for keyword, name in (("within", "lower_bounds"), ("and", "upper_bounds")):
        parser.parse_keyword(keyword)
        op.integers(name)
    op.resolve([op.operand_type(), *types])


@dataclass(frozen=True)
class _Form:
    read: Callable[[_Draft], None]
    properties: tuple[str, ...] = ()
    """The names of the op's properties, if it has no class that defines them."""
    defaults: dict[str, Attribute] = field(default_factory=dict[str, Attribute])
    """Default values that xDSL's class requires, and MLIR omits."""


_TRUE = BoolAttr.from_bool(True)
_WITH_A_CLASS = {
    "transform.cast": _Form(_cast),
    "transform.get_parent_op": _Form(_with_results, defaults={"nth_parent": IntegerAttr(1, i64)}),
    "transform.include": _Form(_include, ("target", "failure_propagation_mode")),
    "transform.merge_handles": _Form(_merge_handles, ("deduplicate",)),
    "transform.param.constant": _Form(_param_constant, ("value",)),
    "transform.sequence": _Form(_sequence, ("failure_propagation_mode", "operandSegmentSizes")),
    "transform.split_handle": _Form(
        _with_results,
        defaults={"pass_through_empty_handle": _TRUE, "fail_on_payload_too_small": _TRUE},
    ),
    "transform.structured.tile_using_forall": _Form(_tile_using_forall, ("operandSegmentSizes",)),
}
_WITHOUT_A_CLASS = {
    "transform.loop.coalesce": _Form(_with_results),
    "transform.loop.coalesce_nested": _Form(_with_results),
    "transform.loop.contract_buffers": _Form(_with_results),
    "transform.loop.distribute": _Form(_with_results),
    "transform.loop.privatize": _Form(_with_results),
    "transform.loop.generate_copies": _Form(_with_results),
    "transform.loop.multi_buffer": _Form(_with_results),
    "transform.memref.multibuffer": _Form(_with_results, ("factor", "skip_analysis")),
    "transform.loop.forall_to_for": _Form(_with_results),
    "transform.loop.forall_to_parallel": _Form(_with_results),
    "transform.loop.fuse_sibling": _Form(_fuse_sibling),
    "transform.loop.interchange": _Form(_with_results, ("order",)),
    "transform.loop.parallel_for_to_nested_fors": _Form(_with_results),
    "transform.loop.parallelize": _Form(_with_results),
    "transform.loop.peel": _Form(_with_results, ("peel_front", "fail_if_already_divisible")),
    "transform.loop.pipeline": _Form(_with_results, ("iteration_interval", "read_latency")),
    "transform.loop.promote_if_one_iteration": _Form(_without_results),
    "transform.loop.split": _Form(_with_results),
    "transform.loop.skew": _Form(_with_results),
    "transform.loop.tile": _Form(_with_results, ("sizes",)),
    "transform.loop.unroll": _Form(_without_results, ("factor",)),
    "transform.loop.unroll_and_jam": _Form(_without_results, ("factor",)),
    "transform.loop.version": _Form(_with_results),
    "transform.affine.simplify_bounded_affine_ops": _Form(
        _simplify_bounded_affine_ops, ("lower_bounds", "upper_bounds")
    ),
    "transform.apply_cse": _Form(_applied_to),
    "transform.apply_dce": _Form(_applied_to),
    "transform.annotate": _Form(_annotate, ("name",)),
    "transform.apply_patterns": _Form(
        _apply_patterns, ("apply_cse", "max_iterations", "max_num_rewrites")
    ),
    "transform.apply_patterns.canonicalization": _Form(_Draft.attribute_dictionary),
    "transform.debug.emit_remark_at": _Form(_emit_remark_at, ("message",)),
    "transform.foreach": _Form(_foreach, ("with_zip_shortest",)),
    "transform.print": _Form(
        _print, ("name", "assume_verified", "use_local_scope", "skip_regions")
    ),
    "transform.scf.take_assumed_branch": _Form(_take_assumed_branch, ("take_else_branch",)),
}

MISSING_OPS = {name: UnregisteredOp.with_name(name) for name in _WITHOUT_A_CLASS}


def _reader(name: str, form: _Form) -> Reader:
    def read(parser: Parser) -> Operation:
        form.read(op := _Draft(parser))
        attributes = form.defaults | op.attributes
        properties = {key: attributes.pop(key) for key in form.properties if key in attributes}
        parts = Parts.create(
            operands=op.operands,
            result_types=op.result_types,
            properties=properties,
            attributes=attributes,
            regions=op.regions,
        )
        return parts.build(MISSING_OPS.get(name) or parser.ctx.get_op(name))

    return read


def _named_sequence(parser: Parser) -> Operation:
    op = function_like(parser, parser.ctx.get_op("transform.named_sequence"))
    if not op.regions[0].blocks:
        # xDSL's class rejects a declaration, so the parser has to keep it as an unregistered op.
        remember(op, frozenset(op.properties), frozenset(op.attributes))
    return op


READERS = {name: _reader(name, form) for name, form in (_WITH_A_CLASS | _WITHOUT_A_CLASS).items()}
READERS["transform.named_sequence"] = _named_sequence
