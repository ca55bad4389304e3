// RUN: loopxform-opt %s --allow-unregistered-dialect -p 'unroll-and-jam{factor=2 remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --allow-unregistered-dialect %t.mlir %}

// Each copy keeps its own slot in the inner loop, and the float sum its order.
// CHECK-LABEL: @rows
// CHECK:      affine.for %i = 0 to 8 step 2 iter_args(%total = %zero)
// CHECK:        %[[FIRST:.*]], %[[SECOND:.*]] = affine.for %j = 0 to %n iter_args(
// CHECK-COUNT-2:  affine.load
// CHECK:        %[[PART:.*]] = arith.addf %total, %[[FIRST]]
// CHECK-NEXT:   arith.addf %[[PART]], %[[SECOND]]
// REMARK: @rows: affine.for #1 (%i): unrolled by 2 and jammed{{$}}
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

// CHECK-LABEL: @remainder
// CHECK: affine.for %i_rest
// REMARK: @remainder: affine.for #1 (%i): unrolled by 2 and jammed, with a remainder
func.func @remainder(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %x = affine.load %m[%i - 1, %j] : memref<?x?xf32>
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// Rows that are two apart are never in one group.
// REMARK: @far_apart: affine.for #1 (%i): unrolled by 2 and jammed
func.func @far_apart(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %x = affine.load %m[%i - 2, %j + 1] : memref<?x?xf32>
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// The second copy starts from the identity.
// CHECK-LABEL: @product
// CHECK: %[[ONE:.*]] = arith.constant 1 : i32
// CHECK: affine.for %j = 0 to 8 iter_args(%b = %a, %{{.*}} = %[[ONE]])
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

// REMARK: @skewed: {{.*}} not jammed: the store to %m {{.*}} at distance (1, -1)
func.func @skewed(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %x = affine.load %m[%i - 1, %j + 1] : memref<?x?xf32>
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// REMARK: @triangle: {{.*}} not jammed: each inner loop is parallel, or has bounds that vary with this loop
func.func @triangle(%m: memref<?x?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to affine_map<(d0) -> (d0 + 1)>(%i) {
      %x = affine.load %m[%i, %j] : memref<?x?xf32>
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// REMARK: @float_sum: {{.*}} not jammed: %a is a reduction by arith.addf without fastmath<reassoc>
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
