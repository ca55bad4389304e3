// RUN: loopxform-opt %s --allow-unregistered-dialect -p 'unswitch{max-ops=30 remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --allow-unregistered-dialect %t.mlir %}

// The test moves out of the whole nest, and all branches on it are settled.
// CHECK-LABEL: @nest
// CHECK:      %[[TEST:.*]] = arith.cmpi eq, %mode, %c1
// CHECK-NEXT: scf.if %[[TEST]] {
// CHECK-NEXT:   affine.for
// CHECK-NEXT:     affine.for
// CHECK-NEXT:       "test.a"
// CHECK-NEXT:       "test.c"
// CHECK:      } else {
// CHECK-NEXT:   affine.for
// CHECK-NEXT:     affine.for
// CHECK-NEXT:       "test.b"
// CHECK-NEXT:     }
// REMARK-DAG: @nest: affine.for #2 (%j): unswitched an scf.if
func.func @nest(%mode: index) {
  %c1 = arith.constant 1 : index
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %test = arith.cmpi eq, %mode, %c1 : index
      scf.if %test { "test.a"() : () -> () } else { "test.b"() : () -> () }
      scf.if %test { "test.c"() : () -> () }
    }
  }
  return
}

// A test on the outer index leaves the inner loop only.
// CHECK-LABEL: @outer_index
// CHECK-NEXT: affine.for %i
// CHECK-NEXT:   affine.if
// CHECK-NEXT:     affine.for %j
func.func @outer_index() {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      affine.if affine_set<(d0) : (d0 - 4 >= 0)>(%i) { "test.op"(%j) : (index) -> () }
    }
  }
  return
}

// An empty loop never branches on its test, which may be poison then.
// CHECK-LABEL: @may_be_empty
// CHECK:      %[[RUNS:.*]] = arith.cmpi slt
// CHECK-NEXT: %[[TEST:.*]] = arith.select %[[RUNS]], %flag
// CHECK-NEXT: scf.if %[[TEST]]
func.func @may_be_empty(%flag: i1, %n: index) {
  affine.for %i = 0 to %n {
    scf.if %flag { "test.op"() : () -> () }
  }
  return
}

// CHECK-LABEL: @after_a_call
// CHECK-NEXT: scf.if %sure
// REMARK-DAG: @after_a_call: {{.*}} may be poison when it is not reached, and test.external may not return; llvm.noundef
func.func @after_a_call(%flag: i1, %sure: i1 {llvm.noundef}) {
  affine.for %i = 0 to 8 {
    "test.external"() : () -> ()
    scf.if %flag { "test.a"() : () -> () }
    scf.if %sure { "test.b"() : () -> () }
  }
  return
}

// REMARK-DAG: @growth: {{.*}} not unswitched: its copies would have more than max-ops=30 ops
func.func @growth(%a: i1, %b: i1, %c: i1, %m: memref<i1>) {
  affine.for %i = 0 to 8 {
    scf.if %a { memref.store %a, %m[] : memref<i1> }
    scf.if %b { memref.store %b, %m[] : memref<i1> }
    scf.if %c { memref.store %c, %m[] : memref<i1> }
  }
  return
}

// REMARK-DAG: @barrier: {{.*}} gpu.barrier cannot be copied, as all threads may have to reach it
func.func @barrier(%flag: i1) {
  affine.for %i = 0 to 8 {
    scf.if %flag { "test.op"() : () -> () }
    "gpu.barrier"() : () -> ()
  }
  return
}
