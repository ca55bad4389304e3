// RUN: loopxform-opt %s --split-input-file -p 'skew{loop=t}' -o %t.mlir 2>%t.remarks
// RUN: FileCheck %s <%t.remarks
// RUN: loopxform-opt %s --split-input-file | diff %t.mlir -

// No dependence points backwards in either loop.
// CHECK-LABEL: @already_tileable: affine.for #1 (%t):
// CHECK-SAME: not skewed: the nest can already be tiled
func.func @already_tileable(%a: memref<?xf32>) {
  affine.for %t = 0 to 64 {
    affine.for %i = 1 to 64 {
      %x = affine.load %a[%t + %i] : memref<?xf32>
      %y = arith.addf %x, %x : f32
    }
  }
  return
}

// -----

// The distance grows with the size, so no factor is large enough.
// CHECK-LABEL: @reversal: affine.for #1 (%t):
// CHECK-SAME: not skewed: the store to %a {{.*}} at distance
func.func @reversal(%a: memref<?xf32>) {
  affine.for %t = 0 to 64 {
    affine.for %i = 0 to 100 {
      %x = affine.load %a[99 - %i] : memref<?xf32>
      affine.store %x, %a[%i] : memref<?xf32>
    }
  }
  return
}

// -----

// The sum of the two indices reaches 198, which does not fit i8.
// CHECK-LABEL: @narrow: scf.for #1 (%t):
// CHECK-SAME: not skewed: the skewed index of loop %i may overflow i8
func.func @narrow(%a: memref<?xf32>) {
  %c0 = arith.constant 0 : i8
  %c1 = arith.constant 1 : i8
  %c100 = arith.constant 100 : i8
  %one = arith.constant 1 : index
  scf.for %t = %c0 to %c100 step %c1 : i8 {
    scf.for %i = %c0 to %c100 step %c1 : i8 {
      %here = arith.index_cast %i : i8 to index
      %next = arith.addi %here, %one : index
      %x = memref.load %a[%next] : memref<?xf32>
      memref.store %x, %a[%here] : memref<?xf32>
    }
  }
  return
}

// -----

// The outer index cannot be added to the inner one without a cast.
// CHECK-LABEL: @types: scf.for #1 (%t):
// CHECK-SAME: not skewed: loop %t and loop %i have different types
func.func @types(%a: memref<?xf32>, %steps: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  scf.for %t = %c0 to %steps step %c1 : i32 {
    affine.for %i = 0 to 64 {
      %x = affine.load %a[%i + 1] : memref<?xf32>
      affine.store %x, %a[%i] : memref<?xf32>
    }
  }
  return
}

// -----

// The tiles of a parallel loop would be parallel too, so skewing it would not help.
// CHECK-LABEL: @parallel: affine.for #1 (%t):
// CHECK-SAME: not skewed: loop %i is parallel; try parallel-to-for first
func.func @parallel(%a: memref<?x?xf32>) {
  affine.for %t = 0 to 64 {
    affine.parallel (%i) = (0) to (64) {
      %x = affine.load %a[%t, %i + 1] : memref<?x?xf32>
      affine.store %x, %a[%t + 1, %i] : memref<?x?xf32>
    }
  }
  return
}

// -----

// Nothing can be reordered around an unknown call.
// CHECK-LABEL: @call: affine.for #1 (%t):
// CHECK-SAME: not skewed: func.call may have any effect
func.func private @unknown()
func.func @call() {
  affine.for %t = 0 to 64 {
    affine.for %i = 0 to 64 {
      func.call @unknown() : () -> ()
    }
  }
  return
}
