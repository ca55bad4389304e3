// RUN: loopxform-opt %s --allow-unregistered-dialect -p 'unroll{factor=2 remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --allow-unregistered-dialect %t.mlir %}

// No remainder where the factor divides the trip count, even with a partial last step.
// CHECK-LABEL: @divides
// CHECK-NEXT: affine.for %i = 0 to 10 step 6 {
// CHECK-NEXT:   "test.op"(%i)
// CHECK-NEXT:   %[[NEXT:.*]] = affine.apply {{.*}}(d0 + 3)
// CHECK-NEXT:   "test.op"(%[[NEXT]])
// CHECK-NEXT: } {pipeline}
// CHECK-NEXT: return
// REMARK: @divides: affine.for #1 (%i): unrolled by 2{{$}}
func.func @divides() {
  affine.for %i = 0 to 10 step 3 {
    "test.op"(%i) : (index) -> ()
  } {pipeline}
  return
}

// One trip that is left needs no loop.
// CHECK-LABEL: @one_left
// CHECK:      %[[LAST:.*]] = arith.constant 4 : index
// CHECK:      affine.for %i = 0 to 4 step 2
// CHECK:      }
// CHECK-NEXT: "test.op"(%[[LAST]])
func.func @one_left() {
  affine.for %i = 0 to 5 {
    "test.op"(%i) : (index) -> ()
  }
  return
}

// The remainder of a negative range is empty too.
// CHECK-LABEL: @symbolic
// CHECK-NEXT: affine.for %i = 0 to {{.*}}(s0 floordiv 2) * 2{{.*}} step 2
// CHECK:      affine.for %i_rest = max {{.*}}(s0 floordiv 2) * 2), 0)>()[%n] to %n {
// REMARK: @symbolic: affine.for #1 (%i): unrolled by 2, with a remainder
func.func @symbolic(%n: index) {
  affine.for %i = 0 to %n {
    "test.op"(%i) : (index) -> ()
  }
  return
}

// `%ub - %lb` may overflow, so arith ops find the cut, and it is a symbol.
// CHECK-LABEL: @span_may_overflow
// CHECK:      arith.remui
// CHECK:      %[[CUT:.*]] = arith.select
// CHECK-NEXT: affine.for %i = %lb to %[[CUT]] step 2
// CHECK:      affine.for %i_rest = %[[CUT]] to %ub
func.func @span_may_overflow(%lb: index, %ub: index) {
  affine.for %i = %lb to %ub {
    "test.op"(%i) : (index) -> ()
  }
  return
}

// If twice the step does not fit, the remainder takes all trips.
// CHECK-LABEL: @run_time_step
// CHECK:      %[[LIMIT:.*]] = arith.constant 64 : i8
// CHECK:      arith.cmpi slt, %step, %[[LIMIT]]
// CHECK:      %[[HEAD:.*]] = scf.for %i = %lb to %[[CUT:.*]] step
// CHECK:      scf.for %i_rest = %[[CUT]] to %ub step %step iter_args(%{{.*}} = %[[HEAD]])
func.func @run_time_step(%lb: i8, %ub: i8, %step: i8) -> i8 {
  %r = scf.for %i = %lb to %ub step %step iter_args(%sum = %lb) -> (i8) : i8 {
    %next = arith.addi %sum, %i : i8
    scf.yield %next : i8
  }
  return %r : i8
}

// A lower bound cannot be a min.
// CHECK-LABEL: @partial_tile
// CHECK:      affine.for %j = {{.*}} step 2
// CHECK:      scf.for %j_rest
// REMARK: @partial_tile: affine.for #2 (%j): unrolled by 2, with a remainder; a new bound is not affine
func.func @partial_tile() {
  affine.for %i = 0 to 9 step 4 {
    affine.for %j = affine_map<(d0) -> (d0)>(%i) to min affine_map<(d0) -> (d0 + 4, 9)>(%i) {
      "test.op"(%j) : (index) -> ()
    }
  }
  return
}

// REMARK: @refusals: scf.for #1 (%i): not unrolled: 2 times the step is too large for i8
// REMARK: @refusals: affine.for #2 (%j): not unrolled: it has fewer than 2 iterations
func.func @refusals(%lb: i8, %ub: i8, %n: index) {
  %c64 = arith.constant 64 : i8
  scf.for %i = %lb to %ub step %c64 : i8 {}
  affine.for %j = 0 to min affine_map<()[s0] -> (s0, 1)>()[%n] {}
  return
}
