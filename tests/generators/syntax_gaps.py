"""One program for each piece of MLIR's text that xDSL cannot read or print."""

IN_A_FUNCTION = {
    "for unsigned": "scf.for unsigned %i = %n to %n step %n {} {tag}",
    "for, bare type": "%r = scf.for %i = %n to %n step %n iter_args(%a = %x) -> f32 { scf.yield %a : f32 }",
    "if, bare type": "%r = scf.if %c -> f32 { scf.yield %x : f32 } else { scf.yield %x : f32 }",
    "if, unregistered op last": 'scf.if %c { "unknown.op"() : () -> () }',
    "yield attributes": "scf.for %i = %n to %n step %n { scf.yield {tag} }",
    "while, no operands": "scf.while : () -> () { scf.condition(%c) } do { scf.yield } attributes {tag}",
    "parallel": "scf.parallel (%i, %j) = (%n, %n) to (%n, %n) step (%n, %n) {} {tag}",
    "parallel, reductions": """%r:2 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%x, %n) -> (f32, index) {
        scf.reduce(%x, %i : f32, index) { ^bb0(%a: f32, %b: f32): scf.reduce.return %a : f32 },
        { ^bb0(%a: index, %b: index): scf.reduce.return %b : index } }""",
    "execute_region, no result": "scf.execute_region { scf.yield }",
    "execute_region, attributes": "%r = scf.execute_region -> f32 no_inline { scf.yield %x : f32 } {tag}",
    "index_switch, no yield": "scf.index_switch %n case 2 { scf.yield } default { }",
    "affine.if": "%r = affine.if affine_set<(d0)[s0] : (d0 - s0 >= 0, d0 == 0)>(%n)[%n] -> f32 { affine.yield %x : f32 } else { affine.yield %x : f32 } {tag}",
    "affine.if, no else": "affine.if affine_set<(d0) : (d0 >= 0)>(%n) {}",
    "affine.parallel": "affine.parallel (%i, %j) = (max(0, %n), 0) to (min(symbol(%n), 9), %n) step (2, 1) {} {tag}",
    "affine.parallel, reduction": '%r = affine.parallel (%i) = (0) to (4) reduce ("mulf") -> f32 { affine.yield %x : f32 }',
    "affine.max": "%r = affine.max affine_map<(d0)[s0] -> (d0, s0)>(%n)[%n] {tag}",
    "symbol": "affine.for %i = 0 to 4 { %r = affine.load %m[%i + symbol(%n)] : memref<4xf32> }",
    "semi-affine": "%r = affine.apply affine_map<(d0)[s0, s1] -> (d0 mod s0 + (d0 * s1) floordiv s0)>(%n)[%n, %n]",
    "delinearize": "%r:3 = affine.delinearize_index %n into (4, %n, 3) {tag} : index, index, index",
    "linearize": "%r = affine.linearize_index disjoint [%n, %n] by (4, %n) {tag} : index",
    "load attributes": "%r = affine.load %m[%n] {tag} : memref<4xf32>",
    "store attributes": "affine.store %x, %m[%n] {tag} : memref<4xf32>",
    "vector_load attributes": "%r = affine.vector_load %m[%n] {tag} : memref<4xf32>, vector<2xf32>",
    "apply attributes": "%r = affine.apply affine_map<(d0) -> (d0 + 1)>(%n) {tag}",
    "min attributes": "%r = affine.min affine_map<(d0) -> (d0, 1)>(%n) {tag}",
    "print value": "vector.print %x : f32",
    "print text": 'vector.print str "say \\"hi\\"\\n"',
    "print punctuation": "vector.print %x : f32 punctuation <comma>\nvector.print punctuation <newline>",
    "memref.cast": "%r = memref.cast %m {tag} : memref<4xf32> to memref<?xf32>",
    "memref.copy": "memref.copy %m, %m : memref<4xf32> to memref<4xf32>",
    "hex floats": "%r = arith.constant dense<[0xFF800000, 1.0]> : tensor<2xf32>",
    "signed zeros": "%r = arith.constant dense<[0.0, -0.0]> : tensor<2xf32>",
    "newer properties": '%r = "arith.divsi"(%n, %n) <{isExact}> : (index, index) -> index',
    "index_castui": "%r = arith.index_castui %n : index to i32",
    "matmul maps": """%t = memref.alloc() : memref<2x2xf32>
        "linalg.matmul"(%t, %t, %t) <{operandSegmentSizes = array<i32: 2, 1>, indexing_maps = [affine_map<(i, j, k) -> (k, i)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>]}> ({
        ^bb0(%a: f32, %b: f32, %o: f32):
          %p = arith.mulf %a, %b : f32
          %s = arith.addf %o, %p : f32
          linalg.yield %s : f32
        }) : (memref<2x2xf32>, memref<2x2xf32>, memref<2x2xf32>) -> ()""",
}
GAPS = {
    name: f"func.func @f(%n: index, %x: f32, %c: i1, %m: memref<4xf32>) {{\n{body}\nfunc.return\n}}"
    for name, body in IN_A_FUNCTION.items()
} | {
    "global": 'memref.global "private" constant @g : memref<2xi32> = dense<[1, 2]> {alignment = 64 : i64}',
    "global, public": "memref.global @g : memref<2xi32> = uninitialized",
    "global, external": 'memref.global "private" @g : memref<2xi32>',
    "declaration attributes": '"func.func"() <{sym_name = "f", sym_visibility = "private", function_type = (i32) -> (), arg_attrs = [{a.b}]}> ({}) : () -> ()',
    "location aliases": 'func.func @f() { func.return loc(#later) } loc(#first)\n#first = loc("a.c":1:2 to :9)\n#later = loc(callsite(#first at #first))',
}
