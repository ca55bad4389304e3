// RUN: loopxform-opt %s --transform-interpreter --test-transform-dialect-erase-schedule | FileCheck %s

// With `shift`, the first handle of fuse_sibling may hold a whole chain.
// CHECK-LABEL: @chain(
// CHECK-NEXT:  affine.for %i_first = 0 to 2 {
// CHECK:       affine.for %j_first = 1 to 2 {
// CHECK:       affine.for %i = 2 to 10 {
// CHECK-NEXT:    affine.store %x, %m[%i]
// CHECK-NEXT:    %[[J:.*]] = affine.apply affine_map<(d0) -> ((d0 + -1))> (%i)
// CHECK-NEXT:    affine.store %x, %m[%[[J]] + 1]
// CHECK-NEXT:    %[[K:.*]] = affine.apply affine_map<(d0) -> ((d0 + -2))> (%i)
// CHECK-NEXT:    affine.load %m[%[[K]] + 2]
// CHECK-NEXT:  } {producer}
// CHECK-NEXT:  return
func.func @chain(%m: memref<10xf32>, %x: f32) {
  affine.for %i = 0 to 10 {
    affine.store %x, %m[%i] : memref<10xf32>
  } {producer}
  affine.for %j = 0 to 9 {
    affine.store %x, %m[%j + 1] : memref<10xf32>
  } {consumer}
  affine.for %k = 0 to 8 {
    %y = affine.load %m[%k + 2] : memref<10xf32>
  } {consumer}
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %p = transform.structured.match attributes {producer} in %root : (!transform.any_op) -> !transform.any_op
    %c = transform.structured.match attributes {consumer} in %root : (!transform.any_op) -> !transform.any_op
    %fused = transform.loop.fuse_sibling %c into %p {shift} : (!transform.any_op, !transform.any_op) -> !transform.any_op
    transform.yield
  }
}
