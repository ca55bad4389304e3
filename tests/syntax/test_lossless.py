"""What MLIR prints comes back as the same program, even if xDSL's classes cannot represent it."""

from io import BytesIO

import pytest
from xdsl.dialects import arith
from xdsl.dialects.builtin import UnregisteredOp
from xdsl.utils.exceptions import ParseError

from harness.ir import context
from harness.mlir import mlir_opt, needs_mlir
from loopxform.syntax import LoopxformFrontend, parse_module, print_module
from loopxform.syntax.limits import MAX_TERMS
from loopxform.verifier import InvalidIRError, verify

GENERIC = ("--mlir-print-op-generic", "--mlir-print-local-scope")
SPLIT = "// -----\n"


def parse(text):
    module = parse_module(context(), text)
    verify(module)
    return module


def function(arguments, body):
    return f"func.func @f({arguments}) {{\n{body}\nfunc.return\n}}"


def many(type, *values):
    """Return a dense attribute that is long enough for MLIR to print it as a hex string."""
    return f"dense<[{', '.join(values[i % len(values)] for i in range(131))}]> : tensor<131x{type}>"


NANS = {
    "f64": ("0x7FF0000000000001", "0xFFF8000000000123"),
    "f32": ("0x7F800001", "0xFFC00123"),
    "tf32": ("0x3FC01", "0x7FE03"),
    "f16": ("0x7C01", "0xFE23"),
    "bf16": ("0x7F81", "0xFFC3"),
    "f8E5M2": ("0x7D", "0xFF"),
    "f8E4M3": ("0x79", "0xFD"),
    "f8E3M4": ("0x71", "0xF9"),
    "f8E4M3FN": ("0x7F", "0xFF"),
    "f8E5M2FNUZ": ("0x80", "0x01"),
    "f8E8M0FNU": ("0xFF", "0x00"),
    "f4E2M1FN": ("0x8", "0x7"),
    "f80": ("0x7FFF8000000000000001", "0xFFFFC000000000000123"),
    "f128": ("0x7FFF0000000000000000000000000001", "0xFFFF8000000000000000000000000123"),
}
CONSTANTS = {
    f"bits of {type}": [
        f"{a} : {type}",
        f"{b} : {type}",
        f"dense<{a}> : vector<2x{type}>",
        f"dense<[[{a}], [{b}]]> : tensor<2x1x{type}>",
        many(type, a, b, "1.0"),
    ]
    for type, (a, b) in NANS.items()
} | {
    "packed i1": [many("i1", "true", "false", "false"), 'dense<"0xFF"> : tensor<9xi1>'],
    "odd widths": [many(type, "-1", "2", "-3") for type in ("i4", "i17", "i24", "i40", "i128")],
    "complex": [
        "dense<[(0x7F800001, 0x00000000), (0x3F800000, 0x80000000)]> : tensor<2xcomplex<f32>>",
        "dense<[(0.0, 0.0), (0.0, -0.0)]> : tensor<2xcomplex<f32>>",
        many("complex<i4>", "(1, -1)", "(0, 2)"),
    ],
    "sparse": ["sparse<[[0, 1]], [2.0]> : tensor<2x2xf32>"],
    "huge splat": ["dense<1.0> : tensor<100000x100000xf32>"],
    "empty": ["dense<> : tensor<0x2xf32>"],
}
ATTRIBUTES = {
    "unsigned data": many("ui24", "16777215", "1"),
    "strings": 'dense<["a>", "b"]> : tensor<2x!x.string>',
    "typed string": '["a" : i32]',
    "typed attribute": "#complex.number<:f32 1.0, 2.0> : complex<f32>",
    "quoted body": '[#x<"a>b">, !x<"c">, #x.y<>]',
    "array of bits": "array<f32: 0x7F800001, 1.0>",
    "distinct": "[distinct[0]<42 : i32>, distinct[1]<42 : i32>, distinct[0]<42 : i32>]",
    "set in a body": "distinct[0]<affine_set<(d0) : (d0 >= 0)>>",
    "types that lag": '[!llvm.ptr<3>, !llvm.struct<"s", packed (i8, ptr)>, !llvm.func<void (...)>]',
    "spaces in a shape": "[memref<4 x ? x f32>, tensor<0 x 2 x f32>, vector<2 x [4] x f32>]",
    "rare elements": "[vector<2x!llvm.ptr>, memref<2xmemref<2xi8>>, tensor<2x!x.t, #x.e>, i0]",
    "memory space": "memref<2xf32, strided<[?]>, #gpu.address_space<workgroup>>",
    "folding overflows": "affine_map<(d0) -> (d0 * 4611686018427387904 * 4)>",
    "bytes": r'["\FF\00", @"a b"::@c]',
}
VECTORS = "%c: vector<4xi1>, %v: vector<4xf32>, %i: vector<4xi32>, %b: i1"
PROGRAMS = {
    **{
        name: "\n".join(f"%c{i} = arith.constant {value}" for i, value in enumerate(values))
        for name, values in CONSTANTS.items()
    },
    **{name: f'"x.op"() {{a = {value}}} : () -> ()' for name, value in ATTRIBUTES.items()},
    "declaration": "func.func private @g(i8 {llvm.signext}, i8) -> (i8 {llvm.zeroext}) attributes {a}",
    "nested alias": """#unroll = #llvm.loop_unroll<disable = true>
        !t = i32
        #loop = #llvm.loop_annotation<unroll = #unroll>
        "x.op"() {a = #loop, b = #x.y<"#unroll">} : () -> !llvm.array<2 x !t>""",
    "resources": """memref.global "private" constant @w : memref<2xi32> = dense_resource<blob>
        %0 = arith.constant dense_resource<blob> : tensor<2xi32>
        %1 = arith.constant dense_resource<"a b"> : tensor<1xi32>
        %2 = arith.constant dense_resource<__elided__> : tensor<1xi32>
        {-# dialect_resources: { builtin: { blob: "0x040000000100000002000000", "a b": "0x0400000003000000" } },
            external_resources: { tool: { flag: true, note: "text" } } #-}""",
    "properties that are no dictionary": '"x.op"() <"text"> : () -> ()',
    "verbatim property": '"x.op"() <{a = distinct[0]<>}> : () -> ()',
    "symbol inside an unregistered op": function(
        "%m: memref<4xf32>, %n: index",
        """
        "x.op"() ({ %0 = "x.id"() : () -> index
        %1 = affine.load %m[symbol(%n)] : memref<4xf32> }) : () -> ()""",
    ),
    "wide global": "memref.global @w : memref<1xi128> = dense<1>",
    "location of an index": 'affine.for %i loc("a.c":1:2) = 0 to 4 {}',
    "names": """%a_1_1 = arith.constant 7 : i32
        scf.execute_region { %a = arith.constant 1 : i32
          cf.br ^b_1_1
        ^b_1_1: cf.br ^b
        ^b: cf.br ^b_2
        ^b_2: cf.br ^bb5_1
        ^bb5_1: cf.br ^bb9
        ^bb9: scf.yield }
        %a = arith.constant 2 : i32""",
    "arith on vectors": function(
        VECTORS,
        """%0 = arith.select %c, %v, %v : vector<4xi1>, vector<4xf32>
        %1 = arith.select %b, %v, %v : vector<4xf32>
        %2 = arith.extsi %i : vector<4xi32> to vector<4xi64>
        %3 = arith.trunci %i overflow<nsw> : vector<4xi32> to vector<4xi8>
        %4 = arith.cmpi slt, %i, %i : vector<4xi32>
        %5 = arith.cmpf olt, %v, %v : vector<4xf32>
        %6 = arith.sitofp %i : vector<4xi32> to vector<4xbf16>
        %7 = arith.fptoui %v : vector<4xf32> to vector<4xi8>
        %8 = arith.index_cast %i : vector<4xi32> to vector<4xindex>
        %9 = arith.truncf %v : vector<4xf32> to vector<4xf8E4M3FN>
        %10 = arith.addf %9, %9 : vector<4xf8E4M3FN>
        %11 = arith.bitcast %9 : vector<4xf8E4M3FN> to vector<4xi8>
        %12:2 = arith.addui_extended %i, %i : vector<4xi32>, vector<4xi1>""",
    ),
    "arith on scalars": function(
        "%x: f32, %h: bf16, %i: i32, %n: index, %q: f128, %b: i1, %m: memref<2xi32>",
        """%0 = arith.truncf %x downward fastmath<nnan> : f32 to f16
        %1 = arith.extf %x fastmath<fast> : f32 to f64
        %2 = arith.trunci %i overflow<nuw> : i32 to i8
        %3 = arith.shli %i, %i overflow<nsw, nuw> : i32
        %4 = arith.cmpf une, %h, %h fastmath<ninf> : bf16
        %5 = arith.negf %q : f128
        %6:2 = arith.mulsi_extended %n, %n : index
        %7 = arith.select %b, %m, %m : memref<2xi32>
        %8 = arith.index_cast %m : memref<2xi32> to memref<2xindex>
        %9 = arith.cmpf une, %x, %x fastmath<ninf> : f32
        %10 = arith.shrui %i, %i exact : i32
        %11:2 = arith.addui_extended %n, %n : index, i1
        %12 = arith.bitcast %x : f32 to i32
        %13 = arith.negf %x fastmath<nsz> : f32
        %14 = arith.index_castui %m : memref<2xi32> to memref<2xindex>""",
    ),
    "memory": function(
        "%n: index, %x: f32, %u: memref<*xf32>",
        """%0 = memref.alloc(%n)[%n] {alignment = 8} : memref<?xf32, strided<[1], offset: ?>>
        %1 = memref.alloca() {alignment = 16} : memref<4xf32>
        %a = memref.alloca()[%n] : memref<4xf32, strided<[1], offset: ?>>
        %2 = memref.load %1[%n] {nontemporal = true, alignment = 4} : memref<4xf32>
        memref.store %x, %1[%n] {nontemporal = true} : memref<4xf32>
        memref.dealloc %u : memref<*xf32>
        %3 = memref.subview %1[%n][2][1] : memref<4xf32> to memref<2xf32, strided<[1], offset: ?>>
        %4 = memref.atomic_rmw addf %x, %1[%n] : (f32, memref<4xf32>) -> f32
        %5 = memref.alloca_scope -> f32 { memref.alloca_scope.return %x : f32 }
        %6 = memref.rank %u : memref<*xf32>
        affine.prefetch %1[%n], read, locality<3>, data : memref<4xf32>""",
    ),
}
# Our reader lacks the custom syntax of these, so MLIR converts them first.
ONLY_GENERIC = {
    "branches and calls": """func.func private @g(i8) -> i8
        func.func nested @f(%b: i1 {a.b}, %i: i8, %w: i128) -> (i8 {a.c}) attributes {no_inline} {
          %0 = func.call @g(%i) {no_inline, arg_attrs = [{a.b}]} : (i8) -> i8
          %1 = func.constant @g : (i8) -> i8
          %2 = func.call_indirect %1(%i) : (i8) -> i8
          cf.assert %b, "no \\"way\\""
          cf.cond_br %b weights([1, 2]), ^a, ^b(%i : i8)
        ^a: cf.switch %i : i8, [default: ^c, -1: ^b(%i : i8), 3: ^d]
        ^b(%r: i8): func.return %r : i8
        ^c: cf.switch %i : i8, [default: ^a]
        ^d: cf.switch %w : i128, [default: ^a, 1: ^c]
        }""",
    "linalg": function(
        "%m: memref<?x?x?x?xf32>, %t: tensor<4x4xf32>, %x: f32",
        """linalg.conv_2d_nhwc_fhwc ins(%m, %m : memref<?x?x?x?xf32>, memref<?x?x?x?xf32>) outs(%m : memref<?x?x?x?xf32>)
        %0 = linalg.fill ins(%x : f32) outs(%t : tensor<4x4xf32>) -> tensor<4x4xf32>
        %1 = linalg.transpose ins(%t : tensor<4x4xf32>) outs(%t : tensor<4x4xf32>) permutation = [1, 0]
        %2 = linalg.map { arith.negf } ins(%t : tensor<4x4xf32>) outs(%t : tensor<4x4xf32>)
        %3 = tensor.pad %t low[1, 1] high[0, 0] { ^bb0(%i: index, %j: index): tensor.yield %x : f32 } : tensor<4x4xf32> to tensor<5x5xf32>""",
    ),
    "llvm": """llvm.mlir.global internal constant @s("hi\\00") {addr_space = 0 : i32}
        llvm.func @printf(!llvm.ptr, ...) -> i32
        llvm.func @f(%p: !llvm.ptr {llvm.noalias}, %i: i64) -> i64 attributes {passthrough = ["noinline"]} {
          %0 = llvm.mlir.addressof @s : !llvm.ptr
          %1 = llvm.call @printf(%0, %i) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i64) -> i32
          %2 = llvm.getelementptr inbounds %p[%i, 1] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.struct<(i8, i64)>
          %3 = llvm.load volatile %2 {alignment = 8 : i64} : !llvm.ptr -> i64
          %4 = llvm.add %3, %i overflow<nsw> : i64
          %5 = llvm.icmp "slt" %4, %i : i64
          llvm.cond_br %5, ^a, ^b
        ^a: llvm.return %4 : i64
        ^b: llvm.unreachable
        }""",
    "gpu and omp": """module attributes {gpu.container_module} {
        gpu.module @k [#nvvm.target<chip = "sm_80">] {
          gpu.func @f(%m: memref<4xf32>) workgroup(%w: memref<4xf32, 3>) kernel { gpu.barrier
            gpu.return } }
        func.func @g(%n: index, %m: memref<4xf32>) {
          gpu.launch_func @k::@f blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%m : memref<4xf32>)
          omp.parallel { omp.wsloop { omp.loop_nest (%i) : index = (%n) to (%n) step (%n) { omp.yield } }
            omp.terminator }
          return } }""",
}


@pytest.fixture(scope="module")
def prints():
    """Return how MLIR prints each program, and each of our outputs for it (or our error)."""

    def through_mlir(texts, *flags):
        return mlir_opt(f"\n{SPLIT}".join(texts), "--split-input-file", *flags).split(SPLIT)

    programs = PROGRAMS | ONLY_GENERIC
    generic = through_mlir(programs.values(), "--mlir-print-op-generic", "--mlir-print-debuginfo")
    texts, errors = [], {}
    for (name, text), converted in zip(programs.items(), generic, strict=True):
        try:
            first, second = parse(text if name in PROGRAMS else converted), parse(converted)
            outputs = [print_module(first), print_module(second, generic=True)]
            texts += [text, *outputs, print_module(parse(print_module(second)))]
        except (ParseError, InvalidIRError) as error:
            errors[name] = error
            texts += [text] * 4
    printed = [text.strip() for text in through_mlir(texts, *GENERIC)]
    return {name: errors.get(name, printed[4 * i : 4 * i + 4]) for i, name in enumerate(programs)}


@needs_mlir
@pytest.mark.parametrize("name", PROGRAMS | ONLY_GENERIC)
def test_mlir_sees_the_same_program(prints, name):
    if isinstance(prints[name], Exception):
        raise prints[name]
    original, *ours = prints[name]
    assert ours == [original] * 3


def generic_op(name, operands, results):
    arguments = ", ".join(f"%a{i}: {type}" for i, type in enumerate(operands))
    names = ", ".join(f"%a{i}" for i in range(len(operands)))
    return function(arguments, f'"{name}"({names}) : ({", ".join(operands)}) -> ({results})')


@pytest.mark.parametrize(
    ("name", "operands", "results"),
    [
        ("arith.addi", ["i32", "i64"], "i32"),
        ("arith.addi", ["f32", "f32"], "f32"),
        ("arith.addi", ["vector<2xi32>", "vector<2xi64>"], "vector<2xi32>"),
        ("arith.addi", ["vector<2xi32>", "vector<4xi32>"], "vector<2xi32>"),
        ("arith.addf", ["bf16", "f32"], "f32"),
        ("arith.select", ["vector<2xi1>", "vector<4xf32>", "vector<4xf32>"], "vector<4xf32>"),
        ("arith.select", ["vector<2xi1>", "vector<2xf32>", "vector<2xf16>"], "vector<2xf32>"),
        ("arith.select", ["vector<2xi8>", "vector<2xf32>", "vector<2xf32>"], "vector<2xf32>"),
        ("memref.load", ["memref<2xf32>"], "f32"),
        ("memref.store", ["i32", "memref<f32>"], ""),
        ("scf.if", ["i1"], ""),
        ("cf.assert", ["i32"], ""),
    ],
)
def test_common_mistakes_are_refused_in_generic_form(name, operands, results):
    with pytest.raises(InvalidIRError, match=name):
        parse(generic_op(name, operands, results))


def test_only_ops_that_xdsl_rejects_become_unregistered():
    def kind(condition):
        text = generic_op("arith.select", [condition, *["vector<2xf32>"] * 2], "vector<2xf32>")
        return type(parse(text).ops.first.body.block.first_op)

    assert kind("i1") is arith.SelectOp
    assert issubclass(kind("vector<2xi1>"), UnregisteredOp)


@pytest.mark.parametrize(
    "text",
    [
        "affine.for %i = N to 4 {}",
        "affine.for %i = 0 to N {}",
        "affine.for %i = 0 to 4 step N {}",
        "affine.parallel (%i) = (0) to (N) {}",
        "affine.parallel (%i) = (0) to (4) step (N) {}",
        "affine.apply affine_map<() -> (1 - N)>()",
        "affine.if affine_set<() : (N >= 0)>() {}",
        "affine.delinearize_index %n into (N) : index",
        "scf.index_switch %n case N { scf.yield } default {}",
        "arith.constant N : index",
        "memref.alloc() : memref<Nxf32>",
        '"x.op"() : () -> vector<Nxf32>',
        '"x.op"() : () -> memref<2xf32, strided<[N]>>',
    ],
)
def test_numbers_beyond_64_bits_are_rejected(text):
    parse(function("%n: index", text.replace("N", str(2**63 - 1))))
    for number in (2**63, 2**64):
        with pytest.raises(ParseError, match=r"64 bits|out of range"):
            parse(function("%n: index", text.replace("N", str(number))))


def test_an_expression_has_a_stated_limit():
    def with_terms(count):
        terms = " + ".join(["d0"] * count)
        return function("%n: index", f"affine.min affine_map<(d0) -> ({terms}, {terms})>(%n)")

    assert print_module(parse(with_terms(MAX_TERMS))).count("d0") == 2 * MAX_TERMS + 1
    with pytest.raises(ParseError, match=f"limit of {MAX_TERMS} terms"):
        parse(with_terms(5000))


def test_nans_differ_by_their_payloads():
    text = "\n".join(f"arith.constant {x} : f32" for x in ("0x7F800001", "0x7FC00001") * 2)
    a, b, c, d = (op.value for op in parse(text).ops)
    assert a == c != b == d


def test_each_file_keeps_its_own_blob():
    text = """%0 = arith.constant dense_resource<twice> : tensor<1xi8>
        {-# dialect_resources: { builtin: { twice: "0x01000000DATA" } } #-}"""
    blobs = ("0A", "0B", "0A")
    modules = [parse(text.replace("DATA", blob)) for blob in blobs]
    for module, blob in zip(modules, blobs, strict=True):
        assert f'"0x01000000{blob}"' in print_module(module)
    assert modules[0].is_structurally_equivalent(modules[2])


def test_fused_metadata_may_be_defined_later():
    text = 'module {} loc(#all)\n#why = #x.y<1>\n#at = loc("b.c":1:1)\n#all = loc(fused<#why>["a", #at])'
    assert str(parse(text).location) == 'loc(fused<#x.y<1>>["a", "b.c":1:1])'


@pytest.mark.parametrize("end", ["\r", "\r\n"])
def test_any_line_end_closes_a_comment(end):
    text = f"// a comment{end}func.func private @f(){end}"
    assert len(parse(text).ops) == 1
    assert len(LoopxformFrontend().parse(context(), BytesIO(text.encode())).ops) == 1
