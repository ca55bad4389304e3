// RUN: loopxform-opt %s -p 'split{dependences=true}' | FileCheck %s
// RUN: loopxform-opt %s -p 'split{function=no_meeting loop=j dependences=true remarks=true}' 2>&1 >/dev/null | FileCheck %s --check-prefix=REMARK

// The iteration that stores to the element that all iterations load gets a loop of its own.
// CHECK-LABEL: @pivot
// CHECK:     affine.for %{{.*}} = 0 to 5 {
// CHECK:     affine.for %{{.*}} = 5 to 6 {
// CHECK:     affine.for %{{.*}} = 6 to 64 {
// CHECK-NOT: affine.for
func.func @pivot(%A: memref<64xf32>) {
  affine.for %j = 0 to 64 {
    %pivot = affine.load %A[5] : memref<64xf32>
    %x = arith.negf %pivot : f32
    affine.store %x, %A[%j] : memref<64xf32>
  }
  func.return
}

// The invariant access may be the store, and the other may run backwards.
// CHECK-LABEL: @backwards
// CHECK:     affine.for %{{.*}} = 0 to 58 {
// CHECK:     affine.for %{{.*}} = 58 to 59 {
// CHECK:     affine.for %{{.*}} = 59 to 64 {
// CHECK-NOT: affine.for
func.func @backwards(%A: memref<64xf32>) {
  affine.for %j = 0 to 64 {
    %x = affine.load %A[63 - %j] : memref<64xf32>
    affine.store %x, %A[5] : memref<64xf32>
  }
  func.return
}

// Two loads, accesses to different rows, and an element outside the range give no cut.
// CHECK-LABEL: @no_meeting
// CHECK:     affine.for %j = 8 to 64 {
// CHECK-NOT: affine.for
// REMARK: no two accesses in it meet in just one of its iterations
func.func @no_meeting(%A: memref<2x64xf32>, %B: memref<64xf32>) {
  affine.for %j = 8 to 64 {
    %a = affine.load %B[20] : memref<64xf32>
    %b = affine.load %B[%j] : memref<64xf32>
    %c = affine.load %A[0, 20] : memref<2x64xf32>
    %d = affine.load %A[1, 5] : memref<2x64xf32>
    %ab = arith.addf %a, %b : f32
    %cd = arith.addf %c, %d : f32
    %x = arith.addf %ab, %cd : f32
    affine.store %x, %A[1, %j] : memref<2x64xf32>
  }
  func.return
}
