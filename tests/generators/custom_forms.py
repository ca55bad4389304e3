"""Every op of arith, math, index and memref in MLIR 22, in each of its custom forms.

In a line, `$type` is an argument of that type, and `@@` marks where the attributes go.
"""

import re

SHAPES = (
    *("{}", "vector<4x{}>", "vector<{}>", "vector<2x[4]x{}>"),
    *("tensor<?x4x{}>", "tensor<*x{}>", 'tensor<4x{},"encoded">'),
)
UNARY_MATH = """absf acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1
    floor log log10 log1p log2 round roundeven rsqrt sin sinh sqrt tan tanh trunc sincos"""
CMPI = "eq|ne|slt|sle|sgt|sge|ult|ule|ugt|uge"
CMPF = "false|oeq|ogt|oge|olt|ole|one|ord|ueq|ugt|uge|ult|ule|une|uno|true"
ROUNDING = "|to_nearest_even|downward|upward|toward_zero|to_nearest_away"
FAST = "«|fastmath<fast>|fastmath<nnan,contract>»"
# `«a|b»` is a choice, and `<f32>` is that element type in each of the shapes.
ELEMENTWISE = f"""
arith.«addf|divf|maximumf|maxnumf|minimumf|minnumf|mulf|remf|subf» $<f32>, $<f32> {FAST} @@ : <f32>
arith.«addf|remf» $<bf16>, $<bf16> @@ : <bf16>
arith.mulf $<f8E4M3FN>, $<f8E4M3FN> @@ : <f8E4M3FN>
arith.negf $<f128> {FAST} @@ : <f128>
arith.negf $<f32> {FAST} @@ : <f32>
arith.«addi|muli|shli|subi» $<i32>, $<i32> «|overflow<nsw>|overflow<nsw, nuw>» @@ : <i32>
arith.«andi|ori|xori|maxsi|maxui|minsi|minui» $<i8>, $<i8> @@ : <i8>
arith.«ceildivsi|ceildivui|floordivsi|remsi|remui» $<index>, $<index> @@ : <index>
arith.«divsi|divui|shrsi|shrui» $<i32>, $<i32> «|exact» @@ : <i32>
arith.addui_extended $<i32>, $<i32> @@ : <i32>, <i1>
arith.addui_extended $<index>, $<index> @@ : <index>, <i1>
arith.«mulsi|mului»_extended $<index>, $<index> @@ : <index>
arith.cmpi «{CMPI}», $<i32>, $<i32> @@ : <i32>
arith.cmpi slt, $<index>, $<index> @@ : <index>
arith.cmpf «{CMPF}», $<f32>, $<f32> @@ : <f32>
arith.cmpf olt, $<f64>, $<f64> {FAST} @@ : <f64>
arith.cmpf olt, $<bf16>, $<bf16> {FAST} @@ : <bf16>
arith.select $i1, $<f32>, $<f32> @@ : <f32>
arith.select $<i1>, $<f32>, $<f32> @@ : <i1>, <f32>
arith.«bitcast|fptosi|fptoui» $<f32> @@ : <f32> to <i32>
arith.«bitcast|sitofp|uitofp» $<i16> @@ : <i16> to <bf16>
arith.«extsi|extui» $<i1> @@ : <i1> to <i32>
arith.«index_cast|index_castui» $<i32> @@ : <i32> to <index>
arith.«index_cast|index_castui» $<index> @@ : <index> to <i8>
arith.trunci $<i32> «|overflow<nuw>» @@ : <i32> to <i8>
arith.extf $<f16> {FAST} @@ : <f16> to <f64>
arith.extf $<f8E5M2> @@ : <f8E5M2> to <bf16>
arith.truncf $<f32> «{ROUNDING}» «|fastmath<nsz>» @@ : <f32> to <f16>
arith.truncf $<f80> @@ : <f80> to <tf32>
arith.scaling_extf $<f4E2M1FN>, $<f8E8M0FNU> {FAST} @@ : <f4E2M1FN>, <f8E8M0FNU> to <f32>
arith.scaling_truncf $<f32>, $<f8E8M0FNU> «|upward» {FAST} @@ : <f32>, <f8E8M0FNU> to <f4E2M1FN>
math.«{"|".join(UNARY_MATH.split())}» $<f32> «|fastmath<afn>» @@ : <f32>
math.sqrt $<bf16> @@ : <bf16>
math.exp $<f8E5M2> @@ : <f8E5M2>
math.«absi|ctlz|ctpop|cttz» $<i32> @@ : <i32>
math.«absi|ctlz|ctpop|cttz» $<index> @@ : <index>
math.«atan2|copysign|powf» $<f32>, $<f32> {FAST} @@ : <f32>
math.ipowi $<i32>, $<i32> @@ : <i32>
math.ipowi $<index>, $<index> @@ : <index>
math.fpowi $<f32>, $<i32> {FAST} @@ : <f32>, <i32>
math.fpowi $<f32>, $<index> @@ : <f32>, <index>
math.fma $<f32>, $<f32>, $<f32> {FAST} @@ : <f32>
math.clampf $<f32> to [$<f32>, $<f32>] {FAST} @@ : <f32>
math.«isfinite|isinf|isnan|isnormal» $<f32> «@@|{{fastmath = #arith.fastmath<nsz>}}» : <f32>
"""
# `~` is the end of a memref type, which has each of the memory spaces.
SPACES = (">", ",1>", ",#gpu.address_space<workgroup>>", ',"named">')
STRIDED = "memref<?x?xf32,strided<[?,?],offset:?>~"
M, ROW, TAG = "memref<4x8xf32~", "memref<?xf32~", "memref<1xi32~"
KINDS = "addi|andi|assign|maxs|maxu|mins|minu|muli|ori|xori"
FLOAT_KINDS = "addf|maximumf|maxnumf|minimumf|minnumf|mulf"
OTHERS = f"""
arith.constant @@ «1 : i8|true|-1 : index|1.5 : bf16|dense<1> : vector<[4]xi8>|dense<1.0> : vector<f32>»
arith.constant @@ «dense<[1, 2]> : tensor<2xindex>|dense<[true, false]> : vector<2xi1>»
arith.select $i1, ${M}, ${M} @@ : {M}
arith.«index_cast|index_castui» ${TAG} @@ : {TAG} to memref<1xindex~
arith.bitcast ${TAG} @@ : {TAG} to memref<1xf32~
index.«add|and|maxs|maxu|mins|minu|mul|or|shl|shrs|shru|sub|xor» $index, $index @@
index.«ceildivs|ceildivu|divs|divu|floordivs|rems|remu» $index, $index @@
index.«casts|castu» $index @@ : index to «i32|si8»
index.«casts|castu» $i64 @@ : i64 to index
index.cmp «{CMPI}»($index, $index) @@
index.constant @@ «0|-9223372036854775808»
index.bool.constant @@ «true|false»
index.sizeof @@
memref.load ${M}[$index, $index] «@@|{{nontemporal = true}}|{{alignment = 16}}» : {M}
memref.load $memref<vector<4xi1>~[] @@ : memref<vector<4xi1>~
memref.load ${STRIDED}[$index, $index] @@ : {STRIDED}
memref.store $f32, ${M}[$index, $index] «@@|{{nontemporal = true}}|{{alignment = 16}}» : {M}
memref.«alloc|alloca»() «@@|{{alignment = 64}}» : {M}
memref.«alloc|alloca»($index, $index)[$index, $index, $index] @@ : {STRIDED}
memref.«alloc|alloca»()[$index] @@ : memref<4xf32,affine_map<(d0)[s0]->(d0+s0)>~
memref.realloc ${ROW}($index) «@@|{{alignment = 8}}» : {ROW} to {ROW}
memref.realloc ${ROW} @@ : {ROW} to memref<4xf32~
memref.dealloc ${M} @@ : {M}
memref.dealloc $memref<*xf32~ @@ : memref<*xf32~
memref.alloca_scope {{ }} @@
memref.alloca_scope {{ %0 = index.sizeof }} @@
memref.alloca_scope -> (f32, {M}) {{ memref.alloca_scope.return @@ $f32, ${M} : f32, {M} }}
memref.alloca_scope -> (f32) {{ memref.alloca_scope.return $f32 : f32 }} @@
memref.copy ${M}, ${STRIDED} @@ : {M} to {STRIDED}
memref.copy $memref<*xf32~, $memref<*xf32~ @@ : memref<*xf32~ to memref<*xf32~
memref.copy $memref<4x8xf32,2>, ${M} @@ : memref<4x8xf32,2> to {M}
memref.dim @@ ${M}, $index : {M}
memref.dim @@ $memref<*xf32~, $index : memref<*xf32~
memref.rank ${M} @@ : {M}
memref.rank $memref<*xf32~ @@ : memref<*xf32~
memref.assume_alignment ${M}, 16 @@ : {M}
memref.distinct_objects ${M}, ${ROW} @@ : {M}, {ROW}
memref.cast ${M} @@ : {M} to «{STRIDED}|memref<*xf32~|memref<?x8xf32~»
memref.cast $memref<*xf32~ @@ : memref<*xf32~ to {M}
memref.memory_space_cast ${M} @@ : {M} to memref<4x8xf32,5>
memref.memory_space_cast $memref<*xf32~ @@ : memref<*xf32~ to memref<*xf32,5>
memref.view $memref<?xi8~[$index][$index] @@ : memref<?xi8~ to {ROW}
memref.view $memref<128xi8~[$index][] @@ : memref<128xi8~ to {M}
memref.subview ${M}[$index, 0] [$index, $index] [$index, $index] @@ : {M} to {STRIDED}
memref.subview ${M}[1, 2] [1, 4] [1, 1] @@ : {M} to memref<4xf32,strided<[1],offset:10>~
memref.subview ${M}[3, 7] [2, 2] [-1, -1] @@ : {M} to memref<2x2xf32,strided<[-8,-1],offset:31>~
memref.subview $memref<f32~[] [] [] @@ : memref<f32~ to memref<f32~
memref.reinterpret_cast ${ROW} to offset: [0], sizes: [4, 8], strides: [8, 1] @@ : {ROW} to {M}
memref.reinterpret_cast $memref<*xf32~ to offset: [$index], sizes: [$index, $index], strides: [$index, $index] @@ : memref<*xf32~ to {STRIDED}
memref.reinterpret_cast ${ROW} to offset: [0], sizes: [4, 8], strides: [8, 1] @@ : {ROW} to {STRIDED}
memref.reinterpret_cast ${ROW} to offset: [0], sizes: [], strides: [] @@ : {ROW} to memref<f32~
memref.collapse_shape ${M} [[0, 1]] @@ : {M} into memref<32xf32~
memref.collapse_shape $memref<1x1xf32~ [] @@ : memref<1x1xf32~ into memref<f32~
memref.expand_shape ${ROW} [[0, 1]] output_shape [$index, 2] @@ : {ROW} into memref<?x2xf32~
memref.expand_shape $memref<f32~ [] output_shape [1, 1] @@ : memref<f32~ into memref<1x1xf32~
memref.reshape ${M}(${TAG}) @@ : ({M}, {TAG}) -> {ROW}
memref.reshape $memref<*xf32~($memref<?xindex>) @@ : (memref<*xf32~, memref<?xindex>) -> memref<*xf32~
memref.transpose ${M} (i, j) -> (j, i) @@ : {M} to memref<8x4xf32,strided<[1,8]>~
memref.extract_aligned_pointer_as_index ${M} : {M} -> index @@
memref.extract_aligned_pointer_as_index $memref<*xf32~ : memref<*xf32~ -> index @@
memref.extract_strided_metadata ${M} : {M} -> memref<f32~, index, index, index, index, index @@
memref.extract_strided_metadata $memref<f32~ : memref<f32~ -> memref<f32~, index @@
memref.atomic_rmw «{KINDS}» $i32, ${TAG}[$index] @@ : (i32, {TAG}) -> i32
memref.atomic_rmw «{FLOAT_KINDS}» $f32, ${ROW}[$index] @@ : (f32, {ROW}) -> f32
memref.generic_atomic_rmw ${ROW}[$index] : {ROW} {{ ^bb0(%old: f32): memref.atomic_yield %old @@ : f32 }} @@
memref.prefetch ${ROW}[$index], «read|write», locality<«0|3»>, «data|instr» : {ROW}
memref.dma_start ${M}[$index, $index], ${ROW}[$index], $index, ${TAG}[$index]«|, $index, $index» : {M}, {ROW}, {TAG}
memref.dma_wait ${TAG}[$index], $index @@ : {TAG}
memref.dma_wait $memref<f32~[], $index @@ : memref<f32~
arith.addi $i32, $i32 overflow<nsw> {{overflowFlags = #arith.overflow<nuw>}} : i32
bufferization.to_tensor ${M} «|restrict|restrict writable» @@ : {M} to tensor<4x8xf32>
bufferization.to_tensor ${STRIDED} @@ : {STRIDED} to tensor<?x?xf32>
bufferization.to_buffer $tensor<4x8xf32> «|read_only» @@ : tensor<4x8xf32> to {M}
linalg.matmul ins($memref<2x2xbf16>, $memref<2x2xf64>) outs($memref<2x2xf32>)
linalg.matmul ins($memref<2x2xi8>, $memref<2x2xi32>) outs($memref<2x2x«i32|i8|f32»>)
linalg.matmul ins($memref<2x2xf32>, $memref<2x2xi64>) outs($memref<2x2xi32>)
linalg.conv_2d_nhwc_hwcf {{dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>}} ins($memref<1x1x1x1xi8>, $memref<1x1x1x1xi8>) outs($memref<1x1x1x1xi32>)
linalg.copy ins($memref<2xi8>) outs($memref<2xf32>)
linalg.matmul {{cast = #linalg.type_fn<cast_unsigned>}} ins($memref<2x2xi8>, $memref<2x2xi8>) outs($memref<2x2xi32>)
"""
GLOBALS = f"""
memref.global «|"private"|"nested"» «|constant» @g : {M} «|= uninitialized|= dense<1.0>» @@
memref.global @g : {TAG} = dense<7> {{alignment = 64}} func.func @f() {{ %0 = memref.get_global @g : {TAG} @@ return }}
"""
_ARGUMENT = re.compile(r"\$(\w+(?:<(?:->|[^<>]|<(?:->|[^<>])*>)*>)?)")


def _choices(line):
    if not (found := re.search("«(.*?)»", line)):
        return [line]
    return [x for word in found[1].split("|") for x in _choices(line.replace(found[0], word, 1))]


def _variants(line):
    """Return each choice in the first shape and memory space, and one choice with an attribute in
    every shape and memory space.
    """
    choices = _choices(line.replace("@@", ""))
    choices.append(_choices(line.replace("@@", "{tag = 1 : i8}"))[-1])
    texts = []
    for position, shape in enumerate(SHAPES):
        if "*" in shape and "> to <" in line:
            # MLIR cannot cast an unranked tensor.
            continue
        for text in choices[-1:] if position else choices:
            text = re.sub(r"(?<![\w>])<(\w+)>", lambda x, shape=shape: shape.format(x[1]), text)
            texts.append(text.replace("~", SPACES[position % len(SPACES)]))
    return list(dict.fromkeys(texts))


def _in_function(op):
    names = {type: f"%a{i}" for i, type in enumerate(dict.fromkeys(_ARGUMENT.findall(op)))}

    def with_types(found):
        return f"{found[1]}({found[2]} : {', '.join(_ARGUMENT.findall(found[2]))})"

    op = re.sub(r"\b(ins|outs)\((.*?)\)", with_types, op)
    arguments = ", ".join(f"{name}: {type}" for type, name in names.items())
    return f"func.func @f({arguments}) {{\n{_ARGUMENT.sub(lambda x: names[x[1]], op)}\nreturn\n}}"


def programs():
    """Return the small programs that each line stands for."""
    ops = (ELEMENTWISE + OTHERS).splitlines()
    return {line: [_in_function(x) for x in _variants(line)] for line in ops if line} | {
        line: _variants(line) for line in GLOBALS.splitlines() if line
    }
