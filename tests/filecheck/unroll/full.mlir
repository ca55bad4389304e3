// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'unroll{max-trips=4 remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --split-input-file --allow-unregistered-dialect %t.mlir %}

// Each copy gets the values that the previous one yields, even iter_args or the index.
// REMARK: @iter_args: scf.for #1 (%i): fully unrolled 2 iterations
// CHECK-LABEL: @iter_args(
// CHECK:       "test.op"(%c0, %a, %b)
// CHECK-NEXT:  "test.op"(%c2, %b, %c0)
// CHECK-NEXT:  return %c0, %c2
func.func @iter_args(%a: index, %b: index) -> (index, index) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %r:2 = scf.for %i = %c0 to %c3 step %c2 iter_args(%x = %a, %y = %b) -> (index, index) {
    "test.op"(%i, %x, %y) : (index, index, index) -> ()
    scf.yield %y, %i : index, index
  }
  return %r#0, %r#1 : index, index
}

// -----

// A loop with no iterations is replaced by its initial values.
// CHECK-LABEL: @inverted(
// CHECK-NEXT:  return %a
func.func @inverted(%a: f32) -> f32 {
  %r = affine.for %i = 5 to 2 iter_args(%x = %a) -> (f32) {
    %y = "test.op"(%x) : (f32) -> f32
    affine.yield %y : f32
  }
  return %r : f32
}

// -----

// Only the loops that were innermost in the input are unrolled.
// CHECK-LABEL: @innermost(
// CHECK-NEXT:  affine.for %i = 0 to 2 {
// CHECK-NEXT:    %[[C0:.*]] = arith.constant 0 : index
// CHECK-NEXT:    %[[C1:.*]] = arith.constant 1 : index
// CHECK-NEXT:    "test.op"(%i, %[[C0]])
// CHECK-NEXT:    "test.op"(%i, %[[C1]])
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @innermost() {
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 2 {
      "test.op"(%i, %j) : (index, index) -> ()
    }
  }
  return
}

// -----

// The loop is empty if %start + 2 wraps, so the copies go under a guard.
// CHECK-LABEL: @two_iterations_or_none(
// CHECK:       %end = arith.addi %start, %c2 : index
// CHECK-NEXT:  %[[RUNS:.*]] = arith.cmpi slt, %start, %end
// CHECK-NEXT:  scf.if %[[RUNS]] {
// CHECK-NEXT:    "test.op"(%start)
// CHECK-NEXT:    %[[SECOND:.*]] = arith.addi %start, %c1 overflow<nsw> : index
// CHECK-NEXT:    "test.op"(%[[SECOND]])
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @two_iterations_or_none(%start: index) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %end = arith.addi %start, %c2 : index
  scf.for %i = %start to %end step %c1 {
    "test.op"(%i) : (index) -> ()
  }
  return
}

// -----

// A loop stays if it is too long, has a run-time trip count, is parallel, or has a zero step.
// REMARK: @refusals: affine.for #1 (%i): not unrolled: it has 5 iterations, and max-trips is 4
// REMARK: @refusals: affine.for #2 (%j): not unrolled: its trip count is not a constant; use factor=N
// REMARK: @refusals: affine.parallel #3 (%k): not unrolled: it is a parallel loop
// REMARK: @refusals: scf.for #4 (%l): not unrolled: the step is not positive
// CHECK-LABEL: @refusals(
// CHECK:       affine.for %i = 0 to 5 {
// CHECK-NEXT:  }
// CHECK-NEXT:  affine.for %j = 0 to %n {
// CHECK-NEXT:  }
// CHECK-NEXT:  "affine.parallel"() {{.*}}lowerBoundsMap = affine_map<() -> (0)>{{.*}}upperBoundsMap = affine_map<() -> (2)>{{.*}}steps = [1 : i64]
// CHECK-NEXT:  ^bb0(%k: index):
// CHECK-NEXT:    affine.yield
// CHECK-NEXT:  })
// CHECK-NEXT:  scf.for %l = %c0 to %c1 step %c0 {
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @refusals(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  affine.for %i = 0 to 5 {}
  affine.for %j = 0 to %n {}
  affine.parallel (%k) = (0) to (2) {}
  scf.for %l = %c0 to %c1 step %c0 {}
  return
}
