// RUN: loopxform-opt %s -p scalar-replace | FileCheck %s

// Whole steps fit below `%i`, so the store misses `%v[%k + 3]`. It may reach `%v[%k + 4]`.
// CHECK-LABEL: @whole_steps(
// CHECK: arith.addf %a, %d
func.func @whole_steps(%m: memref<?x?xf32>, %v: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n {
    affine.for %k = 0 to affine_map<(d0) -> (d0 floordiv 4 * 4)>(%i) step 4 {
      %a = affine.load %v[%k + 3] : memref<?xf32>
      %b = affine.load %v[%k + 4] : memref<?xf32>
      affine.store %x, %v[%i] : memref<?xf32>
      %c = affine.load %v[%k + 3] : memref<?xf32>
      %d = affine.load %v[%k + 4] : memref<?xf32>
      %e = arith.addf %c, %d : f32
    }
  }
  return
}

// The last step may be a partial one.
// CHECK-LABEL: @partial_step(
// CHECK: arith.addf %c, %c
func.func @partial_step(%m: memref<?x?xf32>, %v: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n {
    affine.for %k = 0 to affine_map<(d0) -> (d0)>(%i) step 4 {
      %a = affine.load %v[%k + 3] : memref<?xf32>
      affine.store %x, %v[%i] : memref<?xf32>
      %c = affine.load %v[%k + 3] : memref<?xf32>
      %e = arith.addf %c, %c : f32
    }
  }
  return
}
