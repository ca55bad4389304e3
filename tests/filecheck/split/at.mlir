// RUN: loopxform-opt %s -p 'split{function=count at=3},split{function=outer_index loop=j at=k isolate=true},hoist-invariants' | FileCheck %s

// A number counts iterations, whatever the lower bound and the step.
// CHECK-LABEL: @count
// CHECK:      affine.for %i = 5 to 11 step 2 {
// CHECK-NEXT:   affine.store %x, %A[%i]
// CHECK:      affine.for %i_rest = 11 to 20 step 2 {
// CHECK-NEXT:   affine.store %x, %A[%i_rest]
func.func @count(%A: memref<?xf32>, %x: f32) {
  affine.for %i = 5 to 20 step 2 {
    affine.store %x, %A[%i] : memref<?xf32>
  }
  func.return
}

// Once the iteration %j = %k is on its own, the load of %A[%k] can leave the other two parts.
// CHECK-LABEL: @outer_index
// CHECK:      affine.load %A[%k]
// CHECK:      affine.for %j = 0 to affine_map<(d0) -> (d0)>(%k) {
// CHECK-NEXT:   affine.store %{{.*}}, %A[%j]
// CHECK:      affine.for %j_rest = affine_map<(d0) -> (d0)>(%k) to affine_map<(d0) -> ((d0 + 1))>(%k) {
// CHECK-NEXT:   affine.load %A[%k]
// CHECK:      affine.for %j_rest_rest = affine_map<(d0) -> ((d0 + 1))>(%k) to 64 {
// CHECK-NEXT:   affine.store %{{.*}}, %A[%j_rest_rest]
func.func @outer_index(%A: memref<64xf32>, %x: f32) {
  affine.for %k = 0 to 64 {
    affine.for %j = 0 to 64 {
      %pivot = affine.load %A[%k] : memref<64xf32>
      %sum = arith.addf %pivot, %x : f32
      affine.store %sum, %A[%j] : memref<64xf32>
    }
  }
  func.return
}
