// RUN: loopxform-opt %s --split-input-file --allow-unregistered-dialect -p 'version-loops{verify-each=true},fuse' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.mlir
// RUN: %if mlir %{ %mlir-opt --split-input-file --allow-unregistered-dialect %t.mlir %}

// Nests in a row share one branch, so they can be fused. The cast stays a valid affine symbol.
// CHECK-LABEL: @row(
// CHECK:       %size = arith.index_cast %n
// CHECK-NEXT:  scf.if %disjoint {
// CHECK-NEXT:    affine.for %i = 0 to 8 {
// CHECK-NEXT:      affine.store %x, %a[%i]
// CHECK-NEXT:      "affine.store"(%x, %b, %i, %size) {{.*}}
// CHECK-NEXT:    }
// CHECK-NEXT:  } else {
// CHECK-NEXT:    affine.for %i_fallback = 0 to 8 {
// CHECK-NEXT:      affine.store %x, %a[%i_fallback]
// CHECK-NEXT:    }
// CHECK-NEXT:    affine.for %j_fallback = 0 to 8 {
func.func @row(%a: memref<8xf32>, %b: memref<16xf32>, %x: f32, %n: i32) {
  affine.for %i = 0 to 8 {
    affine.store %x, %a[%i] : memref<8xf32>
  }
  %size = arith.index_cast %n : i32 to index
  affine.for %j = 0 to 8 {
    affine.store %x, %b[%j + symbol(%size)] : memref<16xf32>
  }
  func.return
}

// -----

// An op with an effect ends the row, and the next nest reuses the test.
// CHECK-LABEL: @parted(
// CHECK:       scf.if %disjoint {
// CHECK:       {loopxform.versioned}
// CHECK-NEXT:  "test.effect"
// CHECK-NEXT:  scf.if %disjoint {
func.func @parted(%a: memref<8xf32>, %b: memref<8xf32>) {
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xf32>
    affine.store %x, %b[%i] : memref<8xf32>
  }
  "test.effect"() : () -> ()
  affine.for %j = 0 to 8 {
    %x = affine.load %b[%j] : memref<8xf32>
    affine.store %x, %a[%j] : memref<8xf32>
  }
  func.return
}

// -----

// The branch yields the results of all its nests. A nest that uses one of them gets its own branch.
// CHECK-LABEL: @results(
// CHECK:       %[[R:.*]], %[[S:.*]] = scf.if %disjoint -> (f32, f32) {
// CHECK:       } else {
// CHECK-NEXT:    %[[R2:.*]] = affine.for %i_fallback
// CHECK:         %[[S2:.*]] = affine.for %j_fallback
// CHECK:         scf.yield %[[R2]], %[[S2]]
// CHECK:       scf.if %disjoint {
// CHECK:         arith.addf %{{.*}}, %[[R]]
// CHECK:       func.return %[[S]]
func.func @results(%a: memref<8xf32>, %b: memref<8xf32>, %zero: f32) -> f32 {
  %r = affine.for %i = 0 to 8 iter_args(%p = %zero) -> f32 {
    %x = affine.load %a[%i] : memref<8xf32>
    affine.yield %x : f32
  }
  %s = affine.for %j = 0 to 8 iter_args(%q = %zero) -> f32 {
    affine.store %q, %b[%j] : memref<8xf32>
    %y = arith.negf %q : f32
    affine.yield %y : f32
  }
  affine.for %k = 0 to 8 {
    %x = affine.load %a[%k] : memref<8xf32>
    %y = arith.addf %x, %r : f32
    affine.store %y, %b[%k] : memref<8xf32>
  }
  func.return %s : f32
}
