// RUN: loopxform-opt %s --split-input-file -p skew | FileCheck %s

// An affine nest stays affine. The load looks two elements ahead, so the factor is 2.
// CHECK-LABEL: func.func @affine(
// CHECK-NEXT: affine.for %[[T:[a-z_0-9]+]] = 0 to 10 {
// CHECK-NEXT: affine.for %[[I:[a-z_0-9]+]] = affine_map<(d0) -> (((d0 * 2) + 1))>(%[[T]]) to affine_map<(d0) -> (((d0 * 2) + 64))>(%[[T]]) {
// CHECK-NEXT: %[[OLD:[a-z_0-9]+]] = affine.apply affine_map<(d0, d1) -> ((d0 + (d1 * -2)))> (%[[I]], %[[T]])
// CHECK-NEXT: affine.load %a[%[[OLD]] + 2]
// CHECK-NEXT: affine.store %x, %a[%[[OLD]]]
func.func @affine(%a: memref<?xf32>) {
  affine.for %t = 0 to 10 {
    affine.for %i = 1 to 64 {
      %x = affine.load %a[%i + 2] : memref<?xf32>
      affine.store %x, %a[%i] : memref<?xf32>
    }
  }
  return
}

// -----

// The new arithmetic has `nsw`. The accesses show that %n is small, so there is no run-time test.
// CHECK-LABEL: func.func @scf(
// CHECK-NOT: scf.if
// CHECK: scf.for %[[T:[a-z_0-9]+]] = %{{[a-z_0-9]+}} to %steps step %c1 {
// CHECK-NEXT: %[[END:[a-z_0-9]+]] = arith.addi %n, %[[T]] overflow<nsw> : index
// CHECK-NEXT: scf.for %[[I:[a-z_0-9]+]] = %[[T]] to %[[END]] step %c1 {
// CHECK-NEXT: %[[OLD:[a-z_0-9]+]] = arith.subi %[[I]], %[[T]] overflow<nsw> : index
// CHECK-NEXT: %next = arith.addi %[[OLD]], %c1
// CHECK: memref.store %x, %a[%[[OLD]]]
func.func @scf(%a: memref<?xf32>, %steps: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %t = %c0 to %steps step %c1 {
    scf.for %i = %c0 to %n step %c1 {
      %next = arith.addi %i, %c1 : index
      %x = memref.load %a[%next] : memref<?xf32>
      memref.store %x, %a[%i] : memref<?xf32>
    }
  }
  return
}

// -----

// Loops with other steps count their iterations, so that the result can be tiled.
// CHECK-LABEL: func.func @steps(
// CHECK-NEXT: affine.for %[[T:[a-z_0-9]+]] = 0 to 3 {
// CHECK-NEXT: affine.for %[[I:[a-z_0-9]+]] = affine_map<(d0) -> (d0)>(%[[T]]) to affine_map<(d0) -> ((d0 + 32))>(%[[T]]) {
// CHECK-NEXT: %[[OLD:[a-z_0-9]+]] = affine.apply affine_map<(d0, d1) -> ((((d0 * 2) + (d1 * -2)) + 1))> (%[[I]], %[[T]])
// CHECK-NEXT: affine.load %a[%[[OLD]] + 2]
func.func @steps(%a: memref<?xf32>) {
  affine.for %t = 0 to 10 step 4 {
    affine.for %i = 1 to 64 step 2 {
      %x = affine.load %a[%i + 2] : memref<?xf32>
      affine.store %x, %a[%i] : memref<?xf32>
    }
  }
  return
}

// -----

// Nothing bounds %n, as the accesses are under a condition, so a run-time test does.
// CHECK-LABEL: func.func @size_test(
// CHECK: %[[LIMIT:[a-z_0-9]+]] = arith.constant 281474976710656 : index
// CHECK: arith.cmpi ult, %n, %[[LIMIT]]
// CHECK: scf.if
// CHECK-NEXT: affine.for %[[T:[a-z_0-9]+]] = 0 to 10 {
// CHECK-NEXT: affine.for %i = affine_map<(d0) -> (d0)>(%[[T]]) to affine_map<(d0)[s0] -> ((s0 + d0))>(%[[T]])[%n] {
// CHECK: } else {
// CHECK: affine.for %i_fallback = 0 to %n {
func.func @size_test(%a: memref<?xf32>, %n: index {llvm.noundef}, %c: i1) {
  affine.for %t = 0 to 10 {
    affine.for %i = 0 to %n {
      scf.if %c {
        %x = affine.load %a[%i + 1] : memref<?xf32>
        affine.store %x, %a[%i] : memref<?xf32>
      }
    }
  }
  return
}
