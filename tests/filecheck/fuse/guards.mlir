// RUN: loopxform-opt %s -p 'fuse{shift=true ends=guard inner=false noalias=true verify-each=true}' -o %t.mlir
// RUN: FileCheck %s <%t.mlir
// RUN: %if mlir %{ %mlir-opt %t.mlir %}
// RUN: not loopxform-opt %s -p 'fuse{ends=guard}' 2>&1 | FileCheck %s --check-prefix=ERROR
// ERROR: option 'ends' needs shift=true

// The time loop holds one loop over the rows. The loop that sets row 0 runs in its first iteration.
// CHECK-LABEL: @boundary(
// CHECK-NEXT:  affine.for %t = 0 to %n {
// CHECK-NEXT:    affine.for %i = 1 to 4000 {
// CHECK-NEXT:      "affine.if"(%i) <{condition = affine_set<(d0) : (((d0 * -1) + 1) >= 0)>}>
// CHECK-NEXT:        affine.for %[[C:.*]] = 0 to 4000 {
// CHECK-NEXT:          affine.store %x, %a[0, %[[C]]]
// CHECK:           affine.for %j = 0 to 4000 {
// CHECK-NEXT:        affine.store %x, %a[%i, %j]
// CHECK-NEXT:      }
// CHECK-NEXT:      %[[K:.*]] = affine.apply affine_map<(d0) -> ((d0 + -1))> (%i)
// CHECK-NEXT:      affine.for %l = 0 to 4000 {
// CHECK-NEXT:        affine.load %a[%[[K]], %l]
func.func @boundary(%a: memref<4000x4000xf32>, %n: index, %x: f32) {
  affine.for %t = 0 to %n {
    affine.for %c = 0 to 4000 {
      affine.store %x, %a[0, %c] : memref<4000x4000xf32>
    }
    affine.for %i = 1 to 4000 {
      affine.for %j = 0 to 4000 {
        affine.store %x, %a[%i, %j] : memref<4000x4000xf32>
      }
    }
    affine.for %k = 0 to 3999 {
      affine.for %l = 0 to 4000 {
        %y = affine.load %a[%k, %l] : memref<4000x4000xf32>
        %z = affine.load %a[%k + 1, %l] : memref<4000x4000xf32>
      }
    }
  }
  return
}

// Subtracting the index from %m could overflow, so the guards compare them, outside of affine sets.
// CHECK-LABEL: @unrelated_sizes(
// CHECK-NEXT:  %[[LESS:.*]] = arith.cmpi slt, %m, %n
// CHECK-NEXT:  %[[END:.*]] = arith.select %[[LESS]], %n, %m
// CHECK-NEXT:  affine.for %i = 0 to %[[END]] {
// CHECK-NEXT:    %[[A:.*]] = arith.cmpi slt, %i, %m
// CHECK-NEXT:    scf.if %[[A]] {
// CHECK-NEXT:      affine.store %x, %a[%i]
// CHECK-NEXT:    }
// CHECK-NEXT:    %[[B:.*]] = arith.cmpi slt, %i, %n
// CHECK-NEXT:    scf.if %[[B]] {
// CHECK-NEXT:      affine.load %a[%i]
func.func @unrelated_sizes(%a: memref<?xf32>, %m: index, %n: index, %x: f32) {
  affine.for %i = 0 to %m {
    affine.store %x, %a[%i] : memref<?xf32>
  }
  affine.for %j = 0 to %n {
    %y = affine.load %a[%j] : memref<?xf32>
  }
  return
}

// Between distant lower bounds, one loop would run many iterations that do nothing.
// CHECK-LABEL: @unrelated_starts(
// CHECK-NEXT:  affine.for %i = %m to 8 {
// CHECK:       affine.for %j = 0 to 8 {
func.func @unrelated_starts(%m: index) {
  affine.for %i = %m to 8 {}
  affine.for %j = 0 to 8 {}
  return
}
