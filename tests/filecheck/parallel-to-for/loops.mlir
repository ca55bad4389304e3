// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'parallel-to-for{remarks=true verify-each=true}' >%t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: FileCheck %s --check-prefix=REMARK <%t.remarks
// RUN: %if mlir %{ %mlir-opt %t.mlir --split-input-file --allow-unregistered-dialect %}

// Each dimension becomes a loop, and each reduction an iter_arg. The outer loop gets the
// attributes.
// CHECK-LABEL: func.func @sum(
// CHECK:       %total = scf.for %i = %c0 to %n step %c1 iter_args(%[[OUTER:.*]] = %init)
// CHECK-NEXT:    %[[ROW:.*]] = scf.for %j = %c1 to %n step %c1 iter_args(%[[INNER:.*]] = %[[OUTER]])
// CHECK-NEXT:      %x = memref.load %m[%i, %j]
// CHECK-NEXT:      %c = arith.subf %[[INNER]], %x
// CHECK-NEXT:      scf.yield %c
// CHECK-NEXT:    }{{$}}
// CHECK-NEXT:    scf.yield %[[ROW]]
// CHECK-NEXT:  } {note}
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
  } {note}
  return %total : f32
}

// -----

// An affine.parallel becomes an affine.for, and its reduction starts from the identity.
// CHECK-LABEL: func.func @product(
// CHECK-NEXT:  %[[ONE:.*]] = arith.constant 1 : i32
// CHECK-NEXT:  affine.for %i = 0 to 8 step 2 iter_args(%[[PARTIAL:.*]] = %[[ONE]])
// CHECK-NEXT:    %x = affine.load %m[%i]
// CHECK-NEXT:    %[[NEXT:.*]] = arith.muli %[[PARTIAL]], %x
// CHECK-NEXT:    affine.yield %[[NEXT]]
func.func @product(%m: memref<8xi32>) -> i32 {
  %r = affine.parallel (%i) = (0) to (8) step (2) reduce ("muli") -> i32 {
    %x = affine.load %m[%i] : memref<8xi32>
    affine.yield %x : i32
  }
  return %r : i32
}

// -----

// An scf.forall becomes a nest of scf.for.
// CHECK-LABEL: func.func @forall(
// CHECK-DAG:   %[[ZERO:[0-9]+]] = arith.constant 0 : index
// CHECK-DAG:   %[[ONE:[0-9]+]] = arith.constant 1 : index
// CHECK-DAG:   %[[TWO:[0-9]+]] = arith.constant 2 : index
// CHECK-DAG:   %[[FOUR:[0-9]+]] = arith.constant 4 : index
// CHECK:       scf.for %i = %[[ONE]] to %n step %[[TWO]] {
// CHECK-NEXT:    scf.for %j = %[[ZERO]] to %[[FOUR]] step %[[ONE]] {
// CHECK-NEXT:      memref.store %x, %m[%i, %j]
func.func @forall(%m: memref<?x4xf32>, %n: index, %x: f32) {
  scf.forall (%i, %j) = (1, 0) to (%n, 4) step (2, 1) {
    memref.store %x, %m[%i, %j] : memref<?x4xf32>
  }
  return
}

// -----

// A reduction of si32 stays as it is, because arith ops accept only signless integers.
// CHECK-LABEL: func.func @signed(
// CHECK-NEXT:  "affine.parallel"
// CHECK-NEXT:  ^bb0(%i: index):
// CHECK-NEXT:    affine.yield %x : si32
// REMARK:      @signed: {{.*}} not made sequential: an affine.parallel reduces signed or unsigned integers
func.func @signed(%x: si32) -> si32 {
  %r = affine.parallel (%i) = (0) to (4) reduce ("maxs") -> si32 {
    affine.yield %x : si32
  }
  return %r : si32
}
