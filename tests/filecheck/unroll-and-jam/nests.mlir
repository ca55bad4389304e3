// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'unroll-and-jam{factor=2 remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --split-input-file --allow-unregistered-dialect %t.mlir %}

// Each copy has its own iter_arg in the inner loop, and the outer float sum keeps its order.
// REMARK: @rows: affine.for #1 (%i): unrolled by 2 and jammed{{$}}
// CHECK-LABEL: @rows(
// CHECK-NEXT:  %r = affine.for %i = 0 to 8 step 2 iter_args(%total = %zero) -> (f32) {
// CHECK-NEXT:    %[[I_NEXT:.*]] = affine.apply affine_map<(d0) -> ((d0 + 1))> (%i)
// CHECK-NEXT:    %[[ROW0:.*]], %[[ROW1:.*]] = affine.for %j = 0 to %n iter_args(%sum = %zero, %[[SUM_1:.*]] = %zero) -> (f32, f32) {
// CHECK-NEXT:      %x = affine.load %m[%i, %j]
// CHECK-NEXT:      %more = arith.addf %sum, %x
// CHECK-NEXT:      %[[X_1:.*]] = affine.load %m[%[[I_NEXT]], %j]
// CHECK-NEXT:      %[[MORE_1:.*]] = arith.addf %[[SUM_1]], %[[X_1]]
// CHECK-NEXT:      affine.yield %more, %[[MORE_1]]
// CHECK-NEXT:    }
// CHECK-NEXT:    %next = arith.addf %total, %[[ROW0]]
// CHECK-NEXT:    %[[NEXT_1:.*]] = arith.addf %next, %[[ROW1]]
// CHECK-NEXT:    affine.yield %[[NEXT_1]]
// CHECK-NEXT:  }
// CHECK-NEXT:  return %r
func.func @rows(%m: memref<?x?xf32>, %n: index, %zero: f32) -> f32 {
  %r = affine.for %i = 0 to 8 iter_args(%total = %zero) -> (f32) {
    %row = affine.for %j = 0 to %n iter_args(%sum = %zero) -> (f32) {
      %x = affine.load %m[%i, %j] : memref<?x?xf32>
      %more = arith.addf %sum, %x : f32
      affine.yield %more : f32
    }
    %next = arith.addf %total, %row : f32
    affine.yield %next : f32
  }
  return %r : f32
}

// -----

// The jammed loop runs the whole pairs of rows, and a remainder loop runs any row that is left.
// REMARK: @remainder: affine.for #1 (%i): unrolled by 2 and jammed, with a remainder
// CHECK-LABEL: @remainder(
// CHECK-NEXT:  affine.for %i = 0 to affine_map<()[s0] -> (((s0 floordiv 2) * 2))>()[%n] step 2 {
// CHECK-NEXT:    %[[I_NEXT:.*]] = affine.apply affine_map<(d0) -> ((d0 + 1))> (%i)
// CHECK-NEXT:    affine.for %j = 0 to %n {
// CHECK-NEXT:      %x = affine.load %m[%i + -1, %j]
// CHECK-NEXT:      affine.store %x, %m[%i, %j]
// CHECK-NEXT:      %[[X_1:.*]] = affine.load %m[%[[I_NEXT]] + -1, %j]
// CHECK-NEXT:      affine.store %[[X_1]], %m[%[[I_NEXT]], %j]
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  affine.for %i_rest = max affine_map<()[s0] -> (((s0 floordiv 2) * 2), 0)>()[%n] to %n {
// CHECK-NEXT:    affine.for %[[J_1:.*]] = 0 to %n {
// CHECK-NEXT:      %[[X_2:.*]] = affine.load %m[%i_rest + -1, %[[J_1]]]
// CHECK-NEXT:      affine.store %[[X_2]], %m[%i_rest, %[[J_1]]]
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @remainder(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %x = affine.load %m[%i - 1, %j] : memref<?x?xf32>
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// -----

// A dependence at distance (2, -1) allows a factor of 2, as it never falls within one pair.
// REMARK: @far_apart: affine.for #1 (%i): unrolled by 2 and jammed
// CHECK-LABEL: @far_apart(
// CHECK-NEXT:  affine.for %i = 0 to affine_map<()[s0] -> (((s0 floordiv 2) * 2))>()[%n] step 2 {
// CHECK-NEXT:    %[[I_NEXT:.*]] = affine.apply affine_map<(d0) -> ((d0 + 1))> (%i)
// CHECK-NEXT:    affine.for %j = 0 to %n {
// CHECK-NEXT:      %x = affine.load %m[%i + -2, %j + 1]
// CHECK-NEXT:      affine.store %x, %m[%i, %j]
// CHECK-NEXT:      %[[X_1:.*]] = affine.load %m[%[[I_NEXT]] + -2, %j + 1]
// CHECK-NEXT:      affine.store %[[X_1]], %m[%[[I_NEXT]], %j]
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  affine.for %i_rest = max affine_map<()[s0] -> (((s0 floordiv 2) * 2), 0)>()[%n] to %n {
// CHECK-NEXT:    affine.for %[[J_1:.*]] = 0 to %n {
// CHECK-NEXT:      %[[X_2:.*]] = affine.load %m[%i_rest + -2, %[[J_1]] + 1]
// CHECK-NEXT:      affine.store %[[X_2]], %m[%i_rest, %[[J_1]]]
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @far_apart(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %x = affine.load %m[%i - 2, %j + 1] : memref<?x?xf32>
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// -----

// The second copy of a reduction starts from the identity, and the copies are combined after.
// CHECK-LABEL: @product(
// CHECK-NEXT:  %[[IDENTITY:.*]] = arith.constant 1 : i32
// CHECK-NEXT:  %r = affine.for %i = 0 to 8 step 2 iter_args(%a = %init) -> (i32) {
// CHECK-NEXT:    %[[FIRST:.*]], %[[SECOND:.*]] = affine.for %j = 0 to 8 iter_args(%b = %a, %[[B_1:.*]] = %[[IDENTITY]]) -> (i32, i32) {
// CHECK-NEXT:      %c = arith.muli %b, %x
// CHECK-NEXT:      %[[C_1:.*]] = arith.muli %[[B_1]], %x
// CHECK-NEXT:      affine.yield %c, %[[C_1]]
// CHECK-NEXT:    }
// CHECK-NEXT:    %[[BOTH:.*]] = arith.muli %[[FIRST]], %[[SECOND]]
// CHECK-NEXT:    affine.yield %[[BOTH]]
// CHECK-NEXT:  }
// CHECK-NEXT:  return %r
func.func @product(%init: i32, %x: i32) -> i32 {
  %r = affine.for %i = 0 to 8 iter_args(%a = %init) -> (i32) {
    %s = affine.for %j = 0 to 8 iter_args(%b = %a) -> (i32) {
      %c = arith.muli %b, %x : i32
      affine.yield %c : i32
    }
    affine.yield %s : i32
  }
  return %r : i32
}

// -----

// Jamming would reverse a dependence with distance (1, -1).
// REMARK: @skewed: {{.*}} not jammed: the store to %m {{.*}} at distance (1, -1)
// CHECK-LABEL: @skewed(
// CHECK-NEXT:  affine.for %i = 0 to %n {
// CHECK-NEXT:    affine.for %j = 0 to %n {
// CHECK-NEXT:      %x = affine.load %m[%i + -1, %j + 1]
// CHECK-NEXT:      affine.store %x, %m[%i, %j]
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @skewed(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %x = affine.load %m[%i - 1, %j + 1] : memref<?x?xf32>
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// -----

// The copies of the inner loop would have different bounds.
// REMARK: @triangle: {{.*}} not jammed: each inner loop is parallel, or has bounds that vary with this loop; triangular=true allows these bounds
// CHECK-LABEL: @triangle(
// CHECK-NEXT:  affine.for %i = 0 to %n {
// CHECK-NEXT:    affine.for %j = 0 to affine_map<(d0) -> ((d0 + 1))>(%i) {
// CHECK-NEXT:      %x = affine.load %m[%i, %j]
// CHECK-NEXT:      affine.store %x, %m[%i, %j]
// CHECK-NEXT:    }
// CHECK-NEXT:  }
// CHECK-NEXT:  return
func.func @triangle(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to affine_map<(d0) -> (d0 + 1)>(%i) {
      %x = affine.load %m[%i, %j] : memref<?x?xf32>
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// -----

// A floating-point sum without fastmath<reassoc> must keep its order.
// REMARK: @float_sum: {{.*}} not jammed: %a is a reduction by arith.addf without fastmath<reassoc>
// CHECK-LABEL: @float_sum(
// CHECK-NEXT:  %r = affine.for %i = 0 to 8 iter_args(%a = %init) -> (f32) {
// CHECK-NEXT:    %s = affine.for %j = 0 to 8 iter_args(%b = %a) -> (f32) {
// CHECK-NEXT:      %c = arith.addf %b, %x
// CHECK-NEXT:      affine.yield %c
// CHECK-NEXT:    }
// CHECK-NEXT:    affine.yield %s
// CHECK-NEXT:  }
// CHECK-NEXT:  return %r
func.func @float_sum(%init: f32, %x: f32) -> f32 {
  %r = affine.for %i = 0 to 8 iter_args(%a = %init) -> (f32) {
    %s = affine.for %j = 0 to 8 iter_args(%b = %a) -> (f32) {
      %c = arith.addf %b, %x : f32
      affine.yield %c : f32
    }
    affine.yield %s : f32
  }
  return %r : f32
}
