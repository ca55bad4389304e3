// RUN: loopxform-opt %s --allow-unregistered-dialect -p 'parallel-to-for{remarks=true verify-each=true}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt --allow-unregistered-dialect %t.mlir %}

// A loop per dimension, and a slot per reduction. The attributes go on the outermost.
// CHECK-LABEL: @sum
// CHECK:       %total = scf.for %i = %c0 to %n step %c1 iter_args(%[[OUTER:.*]] = %init)
// CHECK-NEXT:    scf.for %j = %c1 to %n step %c1 iter_args(%[[INNER:.*]] = %[[OUTER]])
// CHECK-NEXT:      %x = memref.load %m[%i, %j]
// CHECK-NEXT:      %c = arith.subf %[[INNER]], %x
// CHECK-NEXT:      scf.yield %c
// CHECK:       } {hint}
func.func @sum(%m: memref<?x?xf32>, %n: index, %init: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %total = scf.parallel (%i, %j) = (%c0, %c1) to (%n, %n) step (%c1, %c1) init (%init) -> f32 {
    %x = memref.load %m[%i, %j] : memref<?x?xf32>
    scf.reduce(%x : f32) {
    ^bb0(%a: f32, %b: f32):
      %c = arith.subf %a, %b : f32
      scf.reduce.return %c : f32
    }
  } {hint}
  return %total : f32
}

// An affine loop stays affine, and its reductions start from their identity.
// CHECK-LABEL: @product
// CHECK-NEXT:  %[[ONE:.*]] = arith.constant 1 : i32
// CHECK-NEXT:  affine.for %i = 0 to 8 step 2 iter_args(%[[PARTIAL:.*]] = %[[ONE]])
// CHECK-NEXT:    %x = affine.load
// CHECK-NEXT:    arith.muli %[[PARTIAL]], %x
func.func @product(%m: memref<8xi32>) -> i32 {
  %r = affine.parallel (%i) = (0) to (8) step (2) reduce ("muli") -> i32 {
    %x = affine.load %m[%i] : memref<8xi32>
    affine.yield %x : i32
  }
  return %r : i32
}

// REMARK: @signed: {{.*}} not made sequential: an affine.parallel reduces signed or unsigned integers
func.func @signed(%x: si32) -> si32 {
  %r = affine.parallel (%i) = (0) to (4) reduce ("maxs") -> si32 {
    affine.yield %x : si32
  }
  return %r : si32
}
