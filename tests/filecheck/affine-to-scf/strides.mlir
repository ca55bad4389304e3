// RUN: loopxform-opt %s -p affine-to-scf | FileCheck %s

// A vector access is lowered if the last stride is 1, whatever the other strides are.
// CHECK-LABEL: func.func @unit_last_stride(
// CHECK:       vector.store %v, %m[%i, %j]
func.func @unit_last_stride(%m: memref<2x8xf32, strided<[?, 1]>>, %v: vector<4xf32>, %i: index, %j: index) {
  affine.vector_store %v, %m[%i, %j] : memref<2x8xf32, strided<[?, 1]>>, vector<4xf32>
  return
}
