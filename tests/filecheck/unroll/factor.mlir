// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'unroll{factor=2 remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --split-input-file --allow-unregistered-dialect %t.mlir %}

// There is no remainder if the factor divides the trip count, even if the last step is partial.
// REMARK: @divides: affine.for #1 (%i): unrolled by 2{{$}}
// CHECK-LABEL: @divides(
// CHECK-NEXT:  affine.for %i = 0 to 10 step 6 {
// CHECK-NEXT:    "test.op"(%i)
// CHECK-NEXT:    %[[I_1:.*]] = affine.apply affine_map<(d0) -> ((d0 + 3))> (%i)
// CHECK-NEXT:    "test.op"(%[[I_1]])
// CHECK-NEXT:  } {pipeline}
// CHECK-NEXT:  return
func.func @divides() {
  affine.for %i = 0 to 10 step 3 {
    "test.op"(%i) : (index) -> ()
  } {pipeline}
  return
}

// -----

// A single leftover iteration needs no remainder loop.
// CHECK-LABEL: @one_left(
// CHECK-NEXT:  %i_rest = arith.constant 4 : index
// CHECK-NEXT:  affine.for %i = 0 to 4 step 2 {
// CHECK-NEXT:    "test.op"(%i)
// CHECK-NEXT:    %[[I_1:.*]] = affine.apply affine_map<(d0) -> ((d0 + 1))> (%i)
// CHECK-NEXT:    "test.op"(%[[I_1]])
// CHECK-NEXT:  }
// CHECK-NEXT:  "test.op"(%i_rest)
// CHECK-NEXT:  return
func.func @one_left() {
  affine.for %i = 0 to 5 {
    "test.op"(%i) : (index) -> ()
  }
  return
}

// -----

// With a symbolic bound, the max keeps the remainder loop empty when %n is negative.
// REMARK: @symbolic: affine.for #1 (%i): unrolled by 2, with a remainder
// CHECK-LABEL: @symbolic(
// CHECK-NEXT:  affine.for %i = 0 to affine_map<()[s0] -> (((s0 floordiv 2) * 2))>()[%n] step 2 {
// CHECK-NEXT:    "test.op"(%i)
// CHECK-NEXT:    %[[I_1:.*]] = affine.apply affine_map<(d0) -> ((d0 + 1))> (%i)
// CHECK-NEXT:    "test.op"(%[[I_1]])
// CHECK-NEXT:  }
// CHECK-NEXT:  affine.for %i_rest = max affine_map<()[s0] -> (((s0 floordiv 2) * 2), 0)>()[%n] to %n {
// CHECK-NEXT:    "test.op"(%i_rest)
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @symbolic(%n: index) {
  affine.for %i = 0 to %n {
    "test.op"(%i) : (index) -> ()
  }
  return
}

// -----

// %ub - %lb may overflow, so arith ops compute the split point, which is a valid affine symbol.
// CHECK-LABEL: @span_may_overflow(
// CHECK-NEXT:  %[[C2:.*]] = arith.constant 2 : index
// CHECK-NEXT:  %[[RUNS:.*]] = arith.cmpi slt, %lb, %ub
// CHECK-NEXT:  %[[SPAN:.*]] = arith.subi %ub, %lb
// CHECK-NEXT:  %[[LEFT:.*]] = arith.remui %[[SPAN]], %[[C2]]
// CHECK-NEXT:  %[[END:.*]] = arith.subi %ub, %[[LEFT]]
// CHECK-NEXT:  %[[SPLIT:.*]] = arith.select %[[RUNS]], %[[END]], %lb
// CHECK-NEXT:  affine.for %i = %lb to %[[SPLIT]] step 2 {
// CHECK-NEXT:    "test.op"(%i)
// CHECK-NEXT:    %[[I_1:.*]] = affine.apply affine_map<(d0) -> ((d0 + 1))> (%i)
// CHECK-NEXT:    "test.op"(%[[I_1]])
// CHECK-NEXT:  }
// CHECK-NEXT:  affine.for %i_rest = %[[SPLIT]] to %ub {
// CHECK-NEXT:    "test.op"(%i_rest)
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @span_may_overflow(%lb: index, %ub: index) {
  affine.for %i = %lb to %ub {
    "test.op"(%i) : (index) -> ()
  }
  return
}

// -----

// If twice the run-time step does not fit in i8, the remainder loop runs all iterations.
// CHECK-LABEL: @run_time_step(
// CHECK-NEXT:  %[[C2:.*]] = arith.constant 2 : i8
// CHECK-NEXT:  %[[C64:.*]] = arith.constant 64 : i8
// CHECK-NEXT:  %[[FALSE:.*]] = arith.constant false
// CHECK-NEXT:  %[[C1:.*]] = arith.constant 1 : i8
// CHECK-NEXT:  %[[TWICE:.*]] = arith.muli %step, %[[C2]]
// CHECK-NEXT:  %[[RUNS:.*]] = arith.cmpi slt, %lb, %ub
// CHECK-NEXT:  %[[FITS:.*]] = arith.cmpi slt, %step, %[[C64]]
// CHECK-NEXT:  %[[HAS_MAIN:.*]] = arith.select %[[RUNS]], %[[FITS]], %[[FALSE]]
// CHECK-NEXT:  %[[STEP:.*]] = arith.select %[[HAS_MAIN]], %[[TWICE]], %[[C1]]
// CHECK-NEXT:  %[[SPAN:.*]] = arith.subi %ub, %lb
// CHECK-NEXT:  %[[LEFT:.*]] = arith.remui %[[SPAN]], %[[STEP]]
// CHECK-NEXT:  %[[END:.*]] = arith.subi %ub, %[[LEFT]]
// CHECK-NEXT:  %[[SPLIT:.*]] = arith.select %[[HAS_MAIN]], %[[END]], %lb
// CHECK-NEXT:  %[[MAIN:.*]] = scf.for %i = %lb to %[[SPLIT]] step %[[STEP]] iter_args(%sum = %lb) -> (i8) : i8 {
// CHECK-NEXT:    %next = arith.addi %sum, %i : i8
// CHECK-NEXT:    %[[I_1:.*]] = arith.addi %i, %step overflow<nsw> : i8
// CHECK-NEXT:    %[[NEXT_1:.*]] = arith.addi %next, %[[I_1]] : i8
// CHECK-NEXT:    scf.yield %[[NEXT_1]]
// CHECK-NEXT:  }
// CHECK-NEXT:  %r = scf.for %i_rest = %[[SPLIT]] to %ub step %step iter_args(%[[SUM_1:.*]] = %[[MAIN]]) -> (i8) : i8 {
// CHECK-NEXT:    %[[NEXT_2:.*]] = arith.addi %[[SUM_1]], %i_rest : i8
// CHECK-NEXT:    scf.yield %[[NEXT_2]]
// CHECK-NEXT:  }
// CHECK-NEXT:  return %r
func.func @run_time_step(%lb: i8, %ub: i8, %step: i8) -> i8 {
  %r = scf.for %i = %lb to %ub step %step iter_args(%sum = %lb) -> (i8) : i8 {
    %next = arith.addi %sum, %i : i8
    scf.yield %next : i8
  }
  return %r : i8
}

// -----

// The remainder would start at a min, which affine.for cannot express, so it is an scf.for.
// REMARK: @partial_tile: affine.for #2 (%j): unrolled by 2, with a remainder; a new bound is not affine
// CHECK-LABEL: @partial_tile(
// CHECK-NEXT:  affine.for %i = 0 to 9 step 4 {
// CHECK-NEXT:    %[[C4:.*]] = arith.constant 4 : index
// CHECK-NEXT:    %[[CM1:.*]] = arith.constant -1 : index
// CHECK-NEXT:    %[[C9:.*]] = arith.constant 9 : index
// CHECK-NEXT:    %[[C2:.*]] = arith.constant 2 : index
// CHECK-NEXT:    %[[C0:.*]] = arith.constant 0 : index
// CHECK-NEXT:    %[[C1:.*]] = arith.constant 1 : index
// CHECK-NEXT:    affine.for %j = affine_map<(d0) -> (d0)>(%i) to min affine_map<(d0) -> ((d0 + 4), (d0 + ((((d0 * -1) + 9) floordiv 2) * 2)))>(%i) step 2 {
// CHECK-NEXT:      "test.op"(%j)
// CHECK-NEXT:      %[[J_1:.*]] = affine.apply affine_map<(d0) -> ((d0 + 1))> (%j)
// CHECK-NEXT:      "test.op"(%[[J_1]])
// CHECK-NEXT:    }
// CHECK-NEXT:    %[[TILE_END:.*]] = arith.addi %i, %[[C4]] : index
// CHECK-NEXT:    %[[NEGATED:.*]] = arith.muli %i, %[[CM1]]
// CHECK-NEXT:    %[[SPAN:.*]] = arith.addi %[[NEGATED]], %[[C9]] : index
// CHECK-NEXT:    %[[REM:.*]] = arith.remsi %[[SPAN]], %[[C2]]
// CHECK-NEXT:    %[[IS_NEGATIVE:.*]] = arith.cmpi slt, %[[REM]], %[[C0]]
// CHECK-NEXT:    %[[QUOTIENT:.*]] = arith.divsi %[[SPAN]], %[[C2]]
// CHECK-NEXT:    %[[BELOW:.*]] = arith.subi %[[QUOTIENT]], %[[C1]]
// CHECK-NEXT:    %[[PAIRS:.*]] = arith.select %[[IS_NEGATIVE]], %[[BELOW]], %[[QUOTIENT]]
// CHECK-NEXT:    %[[LENGTH:.*]] = arith.muli %[[PAIRS]], %[[C2]]
// CHECK-NEXT:    %[[PAIRS_END:.*]] = arith.addi %i, %[[LENGTH]] : index
// CHECK-NEXT:    %[[IS_EARLIER:.*]] = arith.cmpi slt, %[[PAIRS_END]], %[[TILE_END]]
// CHECK-NEXT:    %[[START:.*]] = arith.select %[[IS_EARLIER]], %[[PAIRS_END]], %[[TILE_END]]
// CHECK-NEXT:    %[[IS_PARTIAL:.*]] = arith.cmpi slt, %[[C9]], %[[TILE_END]]
// CHECK-NEXT:    %[[END:.*]] = arith.select %[[IS_PARTIAL]], %[[C9]], %[[TILE_END]]
// CHECK-NEXT:    scf.for %j_rest = %[[START]] to %[[END]] step %[[C1]] {
// CHECK-NEXT:      "test.op"(%j_rest)
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @partial_tile() {
  affine.for %i = 0 to 9 step 4 {
    affine.for %j = affine_map<(d0) -> (d0)>(%i) to min affine_map<(d0) -> (d0 + 4, 9)>(%i) {
      "test.op"(%j) : (index) -> ()
    }
  }
  return
}

// -----

// A loop stays if twice its constant step overflows, or if it has fewer than two iterations.
// REMARK: @refusals: scf.for #1 (%i): not unrolled: 2 times the step is too large for i8
// REMARK: @refusals: affine.for #2 (%j): not unrolled: it has fewer than 2 iterations
// CHECK-LABEL: @refusals(
// CHECK:       scf.for %i = %lb to %ub step %c64 : i8 {
// CHECK-NEXT:  }
// CHECK-NEXT:  affine.for %j = 0 to min affine_map<()[s0] -> (s0, 1)>()[%n] {
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @refusals(%lb: i8, %ub: i8, %n: index) {
  %c64 = arith.constant 64 : i8
  scf.for %i = %lb to %ub step %c64 : i8 {}
  affine.for %j = 0 to min affine_map<()[s0] -> (s0, 1)>()[%n] {}
  return
}

// -----

// Two iterations swap the buffers back, so the copies use them directly.
// CHECK-LABEL: @swap(
// CHECK:       affine.for %t = 0 to 8 step 2
// CHECK-NEXT:    "test.op"(%u, %v)
// CHECK-NEXT:    "test.op"(%v, %u)
func.func @swap(%u: memref<f32>, %v: memref<f32>) {
  %r:2 = affine.for %t = 0 to 8 iter_args(%a = %u, %b = %v) -> (memref<f32>, memref<f32>) {
    "test.op"(%a, %b) : (memref<f32>, memref<f32>) -> ()
    affine.yield %b, %a : memref<f32>, memref<f32>
  }
  return
}

// -----

// Three buffers are not back in their places after two iterations, so the iter_args stay in use.
// CHECK-LABEL: @rotate(
// CHECK:       affine.for %t = 0 to 8 step 2
// CHECK-NEXT:    "test.op"(%a)
// CHECK-NEXT:    "test.op"(%b)
func.func @rotate(%u: memref<f32>, %v: memref<f32>, %w: memref<f32>) {
  %r:3 = affine.for %t = 0 to 8 iter_args(%a = %u, %b = %v, %c = %w) -> (memref<f32>, memref<f32>, memref<f32>) {
    "test.op"(%a) : (memref<f32>) -> ()
    affine.yield %b, %c, %a : memref<f32>, memref<f32>, memref<f32>
  }
  return
}
