"""The custom forms of the ops in loop bodies, and the errors for those that cannot be read."""

import re
from io import StringIO

import pytest
from xdsl.dialects import arith
from xdsl.utils.exceptions import ParseError

from generators.custom_forms import programs
from harness import ir
from harness.ir import ROOT, context
from harness.mlir import mlir_opt, needs_mlir
from loopxform.check import check
from loopxform.syntax import parse_module, print_module
from loopxform.syntax.form_table import FORMS
from loopxform.syntax.printer import LoopPrinter
from loopxform.verifier import InvalidIRError, verify

GENERIC = ("--mlir-print-op-generic", "--mlir-print-local-scope")
SPLIT = "// -----\n"
PROGRAMS = programs()
CONTEXT = context()
# Our reader needs no flag for these dialects, even for the ops that xDSL lacks.
STRICT = context()
STRICT.allow_unregistered = False


def parse(text, ctx=CONTEXT):
    module = parse_module(ctx, text)
    verify(module)
    return module


def function(body):
    arguments = "%n: index, %x: f32, %i: i32, %m: memref<4x4xf32>, %t: tensor<4xf32>"
    return f"func.func @f({arguments}) {{\n{body}\n%next = arith.addi %n, %n : index\nreturn\n}}"


def through_mlir(texts, *flags):
    printed = mlir_opt(f"\n{SPLIT}".join(texts), "--split-input-file", *flags)
    return [text.strip() for text in printed.split(SPLIT)]


@needs_mlir
@pytest.mark.parametrize("dialect", ["arith", "math", "index", "memref", "bufferization", "linalg"])
def test_mlir_sees_the_same_program(dialect):
    texts = [x for line, texts in PROGRAMS.items() if line.startswith(dialect) for x in texts]
    generic, outputs = through_mlir(texts, *GENERIC), []
    for text in through_mlir(texts):
        module = parse(text, CONTEXT if "#gpu." in text or "#linalg." in text else STRICT)
        outputs += [print_module(module), print_module(module, generic=True)]
    assert through_mlir(outputs, *GENERIC) == [text for text in generic for _ in range(2)]


@needs_mlir
def test_each_op_as_typed_and_as_we_print_it_is_the_same_program():
    texts = [texts[0] for line, texts in PROGRAMS.items() if "#linalg." not in line]
    outputs = [print_module(parse(print_module(parse(x, STRICT)), STRICT)) for x in texts]
    assert through_mlir(outputs, *GENERIC) == through_mlir(texts, *GENERIC)


def test_each_form_has_a_program():
    names = {x for texts in PROGRAMS.values() for t in texts for x in re.findall(r"\w+\.[\w.]+", t)}
    assert FORMS.keys() - names == set()


def test_an_op_that_xdsl_can_represent_keeps_its_class_and_its_custom_form():
    module = parse(function("%r = arith.negf %t : tensor<4xf32>\n%s = math.sqrt %x : f32"))
    assert isinstance(module.ops.first.body.block.first_op, arith.NegfOp)
    assert '"' not in print_module(module)


@pytest.mark.parametrize(
    "op",
    [
        "arith.addi %x, %x : f32",
        "arith.extsi %t : tensor<4xf32> to tensor<4xi64>",
        "arith.sitofp %i : i32 to vector<4xf32>",
        "arith.cmpi less, %n, %n : index",
        "math.sqrt %i : i32",
        "index.add %n, %i",
        "index.constant 9223372036854775808",
        "memref.load %m[%n] : memref<4x4xf32>",
        "memref.load %t[%n] : tensor<4xf32>",
        "memref.memory_space_cast %m : memref<4x4xf32> to memref<4xf32, 1>",
        "memref.transpose %m (i, j) -> (i, i) : memref<4x4xf32> to memref<4x4xf32>",
        '"memref.transpose"(%m) : (memref<4x4xf32>) -> memref<4x4xf32>',
    ],
)
def test_mistakes_are_still_refused(op):
    with pytest.raises((ParseError, InvalidIRError)):
        parse(function(op))


FORALLS = [
    "scf.forall (%a, %b) in (4, %n) { memref.store %x, %m[%a, %b] : memref<4x4xf32> }",
    "scf.forall (%a) = (-1) to (%n) step (2) {} {mapping = [#gpu.thread<x>], tag}",
    "scf.forall (%a) = (%n) to (%n) step (%n) { scf.forall.in_parallel {} {tag} }",
    "scf.forall () in () {} {mapping = []}",
    'scf.forall (%a) in (4) { "my.op"() : () -> () }',
    """%r:2 = scf.forall (%a) in (4) shared_outs(%o = %t, %p = %t) -> (tensor<4xf32>, tensor<4xf32>) {
      %e = tensor.empty() : tensor<1xf32>
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %e into %o[%a] [1] [%n] {tag} : tensor<1xf32> into tensor<4xf32>
      }
    }""",
]


@needs_mlir
@pytest.mark.parametrize("forall", FORALLS)
def test_forall_is_printed_in_custom_form(forall):
    module = parse(function(forall))
    printed = print_module(module)
    assert not re.search(r'"(scf|tensor)\.', printed)
    assert print_module(parse(printed)) == printed
    assert '"scf.forall"' in print_module(module, generic=True)
    assert '"scf.forall"' in ir.show(module), "xDSL could not read the custom form back"
    LoopPrinter(located := StringIO(), print_debuginfo=True).print_op(module)
    original, *ours = through_mlir([function(forall), printed, located.getvalue()], *GENERIC)
    assert ours == [original] * 2


@pytest.mark.parametrize(
    "op",
    [
        "%r = arith.addi %n, %n",
        "%r = arith.addi %n,",
        "%r = arith.addi %n, %n : index {tag}",
        "%r = arith.addi %n, %n : index, index",
        "%r = arith.addi %n, %n : index exact",
        "%r = arith.addi %n, %n : index\n  clause(%n)",
        "%r = arith.addi %n, %n : index %n, %n",
        "%r = vector.broadcast %x : f32 to f32",
        "%r = tensor.cast %t : tensor<4xf32> to memref<4xf32>",
        "linalg.fill",
        "linalg.fill ins(%n : index) outs(%m : memref<4x4xf32>)",
    ],
)
def test_an_error_points_at_the_op_and_suggests_generic_form(op):
    with pytest.raises(ParseError) as caught:
        parse_module(CONTEXT, function(op))
    name = re.search(r"\w+\.\w+", op)[0]
    assert re.search(f"in '{name}'.*--mlir-print-op-generic", caught.value.msg)
    assert 2 <= caught.value.span.get_location().line <= 2 + op.count("\n")


def test_an_error_in_a_generic_op_is_not_blamed_on_the_function():
    with pytest.raises(ParseError) as caught:
        parse(function('"my.op"(%x) : (i32) -> ()'))
    assert "func.func" not in caught.value.msg


def test_a_truncated_file_gives_an_error_without_python_details():
    python = re.compile(r"out of range|NoneType|object|unpack|\w+Error|<class|argument \d is")
    texts = [function(forall) for forall in FORALLS[-1:]]
    texts += [texts[0] for line, texts in PROGRAMS.items() if line.startswith("linalg")]
    cut = [text[: token.end()] for text in texts for token in re.finditer(r"[\w.]+|\S", text)]
    for dialect in ("affine", "func", "linalg", "memref", "scf", "tensor", "vector"):
        cut += [op.name for op in CONTEXT.get_dialect(dialect).operations]
    messages = set()
    for text in cut:
        try:
            parse(text)
        except (ParseError, InvalidIRError) as error:
            messages.add(str(getattr(error, "msg", error)).replace("distinct_objects", ""))
    assert any(re.match("the file ends too early, in 'linalg.fill'", x) for x in messages)
    assert [message for message in messages if python.search(message)] == []


@needs_mlir
def test_stock_xdsl_may_leave_a_property_among_the_attributes():
    text = (ROOT / "tests/faults/transpose-permutation-as-attribute.mlir").read_text()
    as_property = mlir_opt(text, *GENERIC)
    as_attribute, count = re.subn(r"<(\{permutation = .*?>\})>", r"\1", as_property)
    assert count == 1
    outputs = [ir.transform(x, "interchange,parallelize") for x in (as_attribute, as_property)]
    first, second = through_mlir(outputs, *GENERIC)
    assert first == second


def test_a_flag_among_the_attributes_goes_when_a_sum_is_reordered():
    text = """func.func @f(%a: index, %b: index, %c: index, %zero: index) -> index {
      %r = scf.for %i = %a to %b step %c iter_args(%sum = %zero) -> (index) {
        %more = arith.addi %sum, %i {overflowFlags = #arith.overflow<nsw>} : index
        scf.yield %more : index }
      func.return %r : index }"""
    output = ir.transform(text, "parallelize")
    assert "scf.parallel" in output
    assert "nsw" not in output


def test_the_checker_finds_a_property_among_the_attributes():
    def compare(predicate):
        return parse(f"""func.func @f(%a: vector<2xi8>, %b: vector<2xi8>) -> vector<2xi1> {{
          %r = "arith.cmpi"(%a, %b) {predicate} : (vector<2xi8>, vector<2xi8>) -> vector<2xi1>
          return %r : vector<2xi1> }}""")

    before = "{predicate = 2}"
    same, other = (check(compare(before), compare(f"<{{predicate = {x}}}>")) for x in (2, 4))
    assert (same.verdict, other.verdict) == ("no difference", "difference")
